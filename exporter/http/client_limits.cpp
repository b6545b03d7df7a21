#include "exporter/http/client_limits.hpp"

#include <sys/resource.h>

#include <algorithm>

namespace rdma {

ClientLimits ClientLimits::within(std::size_t descriptors) {
  constexpr std::size_t kFewestWorkers = kWorkersForProbes + 2;
  constexpr std::size_t kOwnDescriptors = 20;  // for listening and waiting
  const std::size_t share = descriptors / 2;
  ClientLimits limits;
  limits.workers = std::clamp(share / 5, kFewestWorkers, limits.workers);
  // A busy worker takes both ends of a socket pair.
  const std::size_t taken = std::min(share, (2 * limits.workers) + kOwnDescriptors);
  limits.connections = std::clamp(share - taken, limits.workers + 2, limits.connections);
  return limits;
}

ClientLimits ClientLimits::of_this_process(std::size_t max_requests) {
  // Wrong passwords can hold 48 workers, and requests over the limit need some for their refusal.
  constexpr std::size_t kUsualWorkers = 64;
  constexpr std::size_t kBesideScrapes = 8;
  rlimit descriptors{};
  ClientLimits limits =
      ::getrlimit(RLIMIT_NOFILE, &descriptors) == 0 ? within(descriptors.rlim_cur) : ClientLimits();
  if (max_requests != 0 && max_requests < limits.workers) {
    limits.workers =
        std::min(limits.workers, std::max(kUsualWorkers, max_requests + kBesideScrapes));
  }
  return limits;
}

}  // namespace rdma
