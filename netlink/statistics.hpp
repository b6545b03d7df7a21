#pragma once

#include <optional>
#include <span>

#include "host/host.hpp"
#include "model/view.hpp"

namespace rdma::nldev {

Result<NamedValues> get_port_counters(Host& host, std::uint32_t device, std::uint32_t port);
// The counters that an administrator can switch on, each 1 if enabled and 0 if not.
Result<NamedValues> get_optional_counters(Host& host, std::uint32_t device, std::uint32_t port);
Result<std::vector<CounterSet>> dump_counter_sets(Host& host, std::uint32_t device);
// Asks by id, since a dump would visit every MR. One that has been freed is left out.
Result<void> get_odp_counters(Host& host, std::uint32_t device, std::span<const std::uint32_t> mrs,
                              const std::function<void(const OdpReading&)>& visit);

Result<CounterMode> get_counter_mode(Host& host, std::uint32_t device, std::uint32_t port);

}  // namespace rdma::nldev
