#pragma once

#include <optional>

#include "host/host.hpp"

namespace rdma::nldev {

// A hardware counter object, and the QPs bound to it.
struct CounterSet {
  std::uint32_t id = 0;
  std::uint32_t port = 0;
  std::uint32_t mode = 0;
  std::optional<std::uint8_t> qp_type;
  std::optional<std::uint32_t> thread;
  std::vector<std::uint32_t> qps;  // sorted
  NamedValues values;
};

Result<NamedValues> get_port_counters(Host& host, std::uint32_t device, std::uint32_t port);
// The counters that an administrator can switch on, each 1 if enabled and 0 if not.
Result<NamedValues> get_optional_counters(Host& host, std::uint32_t device, std::uint32_t port);
Result<std::vector<CounterSet>> dump_counter_sets(Host& host, std::uint32_t device);

// How a port binds new QPs to counter sets.
struct CounterMode {
  bool is_automatic = false;
  bool groups_by_pid = false;  // each thread gets a set of its own
};
Result<CounterMode> get_counter_mode(Host& host, std::uint32_t device, std::uint32_t port);

}  // namespace rdma::nldev
