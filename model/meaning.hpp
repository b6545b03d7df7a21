#pragma once

#include <cstdint>

namespace rdma {

// What a counter counts, whatever its vendor calls it.
enum class Meaning : std::uint8_t {
  transmit_bytes,
  receive_bytes,
  transmit_packets,
  receive_packets,
  level,
  // The rest are events.
  retransmission,
  timeout,
  sequence_error,
  out_of_buffer,
  receive_drop,
  congestion_notification,
  ecn_mark,
  pause,
  refused_creation,
  link_error,
  link_down,
};

}  // namespace rdma
