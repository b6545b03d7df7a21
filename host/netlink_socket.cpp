#include "host/netlink_socket.hpp"

#include <libmnl/libmnl.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

namespace rdma {
namespace {

bool holds_several_messages(std::string_view request) {
  nlmsghdr first{};
  if (request.size() < sizeof first) return false;
  std::memcpy(&first, request.data(), sizeof first);
  return first.nlmsg_len < request.size();
}

}  // namespace

// The buffer is left uninitialised, so that only the pages that replies touch become resident.
NetlinkSocket::NetlinkSocket(mnl_socket* socket)
    : socket_(socket, mnl_socket_close), buffer_(std::make_unique_for_overwrite<Buffer>()) {}

Result<NetlinkSocket> NetlinkSocket::open() {
  mnl_socket* const opened = mnl_socket_open2(NETLINK_RDMA, SOCK_CLOEXEC);
  if (opened == nullptr) return fail_with_errno(errno, "NETLINK_RDMA socket");
  NetlinkSocket socket(opened);
  const int descriptor = mnl_socket_get_fd(opened);
  // Replies are queued before send() returns, so this timeout only catches a missing reply.
  const timeval patience{.tv_sec = 5, .tv_usec = 0};
  // Connecting to the kernel stops other processes from sending to this socket.
  sockaddr_nl kernel{};
  kernel.nl_family = AF_NETLINK;
  if (::setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
      ::connect(descriptor, reinterpret_cast<const sockaddr*>(&kernel), sizeof kernel) != 0) {
    return fail_with_errno(errno, "NETLINK_RDMA socket");
  }
  return socket;
}

Result<Flow> NetlinkSocket::exchange(std::string_view request, const DatagramReader& reader) {
  if (mnl_socket_sendto(socket_.get(), request.data(), request.size()) < 0) {
    return fail_with_errno(errno, "netlink send");
  }
  // A dump is read one datagram at a time: each read makes the kernel build the next.
  const bool batch = holds_several_messages(request);
  const unsigned slots = batch ? kRepliesAtOnce : 1;
  const std::size_t slot_bytes = batch ? kReplyBytes : kDumpBytes;
  std::array<iovec, kRepliesAtOnce> buffers;
  std::array<mmsghdr, kRepliesAtOnce> headers;
  for (unsigned slot = 0; slot < slots; ++slot) {
    buffers[slot] = {buffer_->data() + slot * slot_bytes, slot_bytes};
    headers[slot] = {};
    headers[slot].msg_hdr.msg_iov = &buffers[slot];
    headers[slot].msg_hdr.msg_iovlen = 1;
  }
  while (true) {
    const int received = ::recvmmsg(mnl_socket_get_fd(socket_.get()), headers.data(), slots,
                                    MSG_WAITFORONE, nullptr);
    if (received < 0 && errno == EINTR) continue;
    if (received < 0) return fail_with_errno(errno == EAGAIN ? ETIMEDOUT : errno, "netlink reply");
    for (unsigned slot = 0; slot < static_cast<unsigned>(received); ++slot) {
      if ((headers[slot].msg_hdr.msg_flags & MSG_TRUNC) != 0) {
        return fail(Reason::malformed, "netlink reply larger than its buffer");
      }
      const Flow flow = reader({buffer_->data() + slot * slot_bytes, headers[slot].msg_len});
      if (flow != Flow::more) return flow;
    }
  }
}

}  // namespace rdma
