#pragma once

#include <cstdint>

#include "base/error.hpp"
#include "host/descriptor.hpp"

namespace rdma {

struct ListenAddress {
  std::string host;  // empty for every address
  std::uint16_t port = 0;
};

// As HOST:PORT.
std::string describe(const ListenAddress& address);

struct Listener {
  Descriptor socket;  // does not block
  int port = 0;       // for port 0, the one that the kernel chose
};

Result<Listener> listen_on(const ListenAddress& address);

// As HOST:PORT. Empty if the socket has lost its peer.
std::string describe_peer(int socket);

}  // namespace rdma
