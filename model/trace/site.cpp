#include "model/trace/site.hpp"

#include <fmt/core.h>

namespace rdma {
namespace {

std::string last_part_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

std::string CallFrame::place() const {
  constexpr std::size_t kShortBuildId = 12;
  return fmt::format("{}+{:#x}", file.empty() ? build_id.substr(0, kShortBuildId) : file, offset);
}

std::string CallSite::label() const {
  if (frames.empty()) return {};
  const CallFrame& caller = frames.front();
  const std::string where = last_part_of(caller.source.empty() ? caller.place() : caller.source);
  return caller.function.empty() ? last_part_of(caller.place()) : caller.function + " " + where;
}

}  // namespace rdma
