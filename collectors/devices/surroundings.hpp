#pragma once

#include "host/host.hpp"
#include "model/surroundings.hpp"

namespace rdma {

// All but the error of netlink.
Surroundings read_surroundings(Host& host);

}  // namespace rdma
