#pragma once

#include "host/descriptor.hpp"
#include "host/live_host.hpp"
#include "host/trace/trace_maps.hpp"
#include "model/trace/trace_view.hpp"

namespace rdma {

// A child process that attaches the programs when the RDMA modules come, and lets go when the
// devices do. That takes CAP_SYS_ADMIN, which the exporter can then give up. The child takes no
// input from the exporter, and ends with it.
class Attacher {
 public:
  // Returns after the first attempt to attach. Call it before any thread starts.
  Attacher(const Roots& roots, const TraceMaps& maps);

  // As the child last reported them.
  const std::vector<TraceFeature>& features();
  // Returns once the modules are free. That takes a moment, also when the exporter is killed.
  void stop() const;

 private:
  bool receive(int milliseconds);

  Descriptor reports_;
  pid_t child_ = -1;
  std::vector<TraceFeature> features_;
};

}  // namespace rdma
