#include "exporter/http/client_limits.hpp"

#include <sys/resource.h>

#include <algorithm>

namespace rdma {

ClientLimits ClientLimits::within(std::size_t descriptors) {
  constexpr std::size_t kFewestWorkers = kWorkersForProbes + 2;
  constexpr std::size_t kOwnDescriptors = 20;  // for listening, waiting and the crews
  const std::size_t share = descriptors / 2;
  ClientLimits limits;
  limits.workers = std::clamp(share / 5, kFewestWorkers, limits.workers);
  // A busy worker takes both ends of a socket pair.
  const std::size_t taken = std::min(share, (2 * limits.workers) + kOwnDescriptors);
  limits.connections = std::clamp(share - taken, limits.workers + 2, limits.connections);
  return limits;
}

ClientLimits ClientLimits::of_this_process() {
  rlimit descriptors{};
  return ::getrlimit(RLIMIT_NOFILE, &descriptors) == 0 ? within(descriptors.rlim_cur)
                                                       : ClientLimits();
}

}  // namespace rdma
