#pragma once

#include <array>
#include <map>
#include <string>

#include "host/live_host.hpp"
#include "host/trace/records.h"

namespace rdma {

// The values of trace_offset, for the modules that are loaded.
struct ModuleOffsets {
  std::array<__u32, TRACE_OFFSETS> values{};
  // By module, a member that its programs cannot do without and that its BTF lacks.
  std::map<std::string, std::string> missing;
};

ModuleOffsets read_module_offsets(const Roots& roots);

}  // namespace rdma
