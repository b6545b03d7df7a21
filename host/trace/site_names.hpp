#pragma once

#include "host/trace/unwinder.hpp"
#include "model/trace/site.hpp"

namespace rdma {

// Gives the frames their functions and lines, as far as the process's files tell them.
std::vector<CallFrame> name_frames(const Roots& roots, std::uint32_t pid,
                                   const std::vector<UnwoundFrame>& frames);

}  // namespace rdma
