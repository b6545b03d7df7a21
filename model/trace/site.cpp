#include "model/trace/site.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace rdma {

void CallFrame::drop_directories() {
  for (std::string* path : {&source, &file}) path->erase(0, path->rfind('/') + 1);
}

std::string CallFrame::place() const {
  constexpr std::size_t kShortBuildId = 12;
  return fmt::format("{}+{:#x}", file.empty() ? build_id.substr(0, kShortBuildId) : file, offset);
}

bool is_communication_library(std::string_view file) {
  constexpr auto kBeginnings =
      std::to_array<std::string_view>({"libucp",     "libuct",        "libucs",
                                       "libucm",     "libucc",        "libucx",
                                       "libfabric",  "libpsm",        "libmpi.",
                                       "libmpi_",    "libmpich",      "libmpicxx",
                                       "libmpifort", "libopen-pal",   "libopen-rte",
                                       "liboshmem",  "libmca_",       "mca_",
                                       "libhcoll",   "libsharp",      "libnccl",
                                       "librccl",    "libnvshmem",    "nvshmem_",
                                       "libnixl",    "libplugin_UCX", "libplugin_LIBFABRIC"});
  file.remove_prefix(file.rfind('/') + 1);
  const bool is_provider_of_libfabric = file.ends_with("-fi.so");
  return is_provider_of_libfabric || (file.find(".so") != std::string_view::npos &&
                                      std::ranges::any_of(kBeginnings, [&](auto beginning) {
                                        return file.starts_with(beginning);
                                      }));
}

std::size_t CallSite::first_own_frame() const {
  const auto own = std::ranges::find_if_not(frames, is_communication_library, &CallFrame::file);
  return own != frames.end() ? static_cast<std::size_t>(own - frames.begin()) : 0;
}

std::string CallSite::label() const {
  if (frames.empty()) return {};
  const CallFrame& caller = frames[first_own_frame()];
  const std::string where = caller.source.empty() ? caller.place() : caller.source;
  return caller.function.empty() ? caller.place() : caller.function + " " + where;
}

}  // namespace rdma
