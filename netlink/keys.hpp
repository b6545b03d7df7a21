#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rdma::nldev {

// Whether the attribute is a memory key.
bool is_key_attribute(std::uint16_t type);

// Replaces memory keys and addresses in a reply to `request` with padding of the same length.
// Bytes that cannot be parsed might contain a key, so they are zeroed.
void blank_keys(std::string_view request, std::string& datagram);

}  // namespace rdma::nldev
