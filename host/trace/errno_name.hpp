#pragma once

#include <string>

namespace rdma {

// Such as "ENOMEM". The number, for an error that has no common name.
std::string errno_name(int code);

}  // namespace rdma
