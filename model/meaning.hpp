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

// What a single step of a counter shows.
enum class Fatality : std::uint8_t {
  retries_exceeded,
  completion_error,
  any_completion_error,  // also flushes, which are harmless and are counted apart
  flush,
  unanswered_command,
};

}  // namespace rdma
