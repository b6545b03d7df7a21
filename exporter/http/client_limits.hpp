#pragma once

#include <cstddef>

#include "base/time.hpp"

namespace rdma {

// What all clients together may hold.
struct ClientLimits {
  // Only health checks get the last workers.
  static constexpr std::size_t kWorkersForProbes = 2;
  // This many answers may exceed `unread_bytes`, so that no answer is too large to be sent.
  static constexpr std::size_t kAnswersOfAnySize = 4;

  std::size_t connections = 1280;
  std::size_t workers = 128;
  std::size_t unread_bytes = std::size_t{64} << 20U;
  // For the handshake and the request together, and again for the wait for a worker.
  Duration request_time = std::chrono::seconds(10);
  Duration answer_time = std::chrono::seconds(60);
  Duration closing_time = std::chrono::seconds(2);

  // Leaves half of the descriptors to collection.
  static ClientLimits within(std::size_t descriptors);
  // `max_requests` is that of --web.max-requests.
  static ClientLimits of_this_process(std::size_t max_requests);
};

}  // namespace rdma
