#pragma once

#include "host/live_host.hpp"
#include "host/privileges.hpp"
#include "model/trace/trace_view.hpp"

namespace rdma {

struct Tracing {
  std::shared_ptr<Host> host;
  std::vector<TraceFeature> features;
  std::function<void()> stop;  // waits until no program keeps a module loaded
};

// This machine, with as much of it traced as the kernel allows. It drops all capabilities but those
// `kept`, so call it before any thread starts. It fails only if they cannot be dropped.
Result<Tracing> start_tracing(const Roots& roots, const Capabilities& kept);

}  // namespace rdma
