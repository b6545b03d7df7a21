#pragma once

#include "model/view.hpp"

namespace rdma {

// The port's traffic in bytes and packets, from whichever counters the vendor keeps it in.
std::vector<Counter> traffic_in(const NamedValues& counters, std::uint32_t port);
// The same for an owner's QP counter sets, over all ports.
Traffic traffic_in_sets(const Holder& holder);

// Whether a file of counters/ is one of those.
bool is_traffic_counter(std::string_view name);

}  // namespace rdma
