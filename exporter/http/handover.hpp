#pragma once

#include "base/error.hpp"
#include "host/descriptor.hpp"

namespace rdma {

// Gives civetweb connections, for which it has no call. Its listening socket is replaced with a
// pipe, and this program's own accept() reads descriptors from that pipe. A port on loopback would
// instead let any local user past TLS and past every limit on clients.
class Handover {
 public:
  // Closes civetweb's socket at this port of 127.0.0.1, on which nothing may be waiting yet.
  static Result<Handover> replace_listener(int port);

  // Returns the socket on which civetweb answers the request. It ends with the answer.
  Result<Descriptor> pass(std::string_view head) const;
  // Wakes civetweb, so that it notices a stop at once.
  void hang_up() { pipe_ = Descriptor(); }

 private:
  explicit Handover(Descriptor pipe) : pipe_(std::move(pipe)) {}

  Descriptor pipe_;
};

}  // namespace rdma
