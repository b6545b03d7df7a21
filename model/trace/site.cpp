#include "model/trace/site.hpp"

#include <fmt/core.h>

namespace rdma {

void CallFrame::drop_directories() {
  for (std::string* path : {&source, &file}) path->erase(0, path->rfind('/') + 1);
}

std::string CallFrame::place() const {
  constexpr std::size_t kShortBuildId = 12;
  return fmt::format("{}+{:#x}", file.empty() ? build_id.substr(0, kShortBuildId) : file, offset);
}

std::string CallSite::label() const {
  if (frames.empty()) return {};
  const CallFrame& caller = frames.front();
  const std::string where = caller.source.empty() ? caller.place() : caller.source;
  return caller.function.empty() ? caller.place() : caller.function + " " + where;
}

}  // namespace rdma
