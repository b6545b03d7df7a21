#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rdma {

// One netlink request. Its sequence number only gives its place in a batch, so it is kept apart.
struct LoneRequest {
  std::string bytes;
  std::uint32_t sequence = 0;
};

// Takes the first request off the batch.
LoneRequest take_lone_request(std::string_view& batch);

std::string with_sequence_shifted(std::string_view message, std::uint32_t shift);

}  // namespace rdma
