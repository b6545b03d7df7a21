#pragma once

#include <string>

#include "host/trace/records.h"

namespace rdma {

// Such as "cqe=100 comp_vector=0", by the names in libibverbs. Memory addresses and keys are left
// out. Empty for a call that has nothing else, or whose request is not decoded.
std::string arguments_of(__u32 call, const trace_request& request);

// An IPv4 address where the GID maps one, and else in the notation of IPv6.
std::string address_of_gid(const __u8* gid);

}  // namespace rdma
