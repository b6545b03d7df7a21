#pragma once

#include "host/live_host.hpp"
#include "model/trace/trace_view.hpp"

namespace rdma {

struct Tracing {
  std::shared_ptr<Host> host;
  std::vector<TraceFeature> features;
};

// This machine, with as much of it traced as the kernel allows. It drops the capabilities that only
// attaching needs, so call it before any thread starts. It fails only if they cannot be dropped.
Result<Tracing> start_tracing(const Roots& roots, bool keeps_sys_admin);

}  // namespace rdma
