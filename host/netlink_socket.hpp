#pragma once

#include <array>
#include <memory>

#include "host/host.hpp"

struct mnl_socket;

namespace rdma {

class NetlinkSocket {
 public:
  // Opens in the calling thread's network namespace.
  static Result<NetlinkSocket> open();

  // Returns Flow::done or Flow::abandon. Unless it is done, unread replies may remain queued.
  Result<Flow> exchange(std::string_view request, const DatagramReader& reader);

 private:
  // The kernel sizes a dump's datagrams by the reader's buffer, up to 32 KiB. The reply to any
  // other request fits a page, which is up to 8 KiB here.
  static constexpr std::size_t kDumpBytes = 32768;
  static constexpr std::size_t kReplyBytes = 8192;
  static constexpr std::size_t kRepliesAtOnce = 32;
  struct alignas(8) Buffer : std::array<char, kReplyBytes * kRepliesAtOnce> {};

  explicit NetlinkSocket(mnl_socket* socket);

  std::unique_ptr<mnl_socket, int (*)(mnl_socket*)> socket_;
  std::unique_ptr<Buffer> buffer_;
};

}  // namespace rdma
