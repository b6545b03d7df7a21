#pragma once

#include <string>
#include <string_view>

namespace rdma {

// From the bytes of a sockaddr_in, sockaddr_in6 or sockaddr_ib, such as "192.0.2.1:4420". Empty for
// any other.
std::string socket_address_text(std::string_view bytes);
// That text without its port.
std::string host_of_address(std::string_view text);

}  // namespace rdma
