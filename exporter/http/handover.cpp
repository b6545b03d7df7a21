#include "exporter/http/handover.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

// Takes the place of libc's for civetweb, whether that is linked statically or dynamically.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
extern "C" int accept(int listener, sockaddr* peer, socklen_t* size) {
  int connection = ::accept4(listener, peer, size, 0);
  if (connection >= 0 || errno != ENOTSOCK) return connection;
  if (::read(listener, &connection, sizeof connection) != sizeof connection) return -1;
  return connection;
}

namespace rdma {
namespace {

bool listens_on_loopback(int descriptor, int port) {
  sockaddr_in address{};
  socklen_t address_size = sizeof address;
  int listens = 0;
  socklen_t listens_size = sizeof listens;
  return ::getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &address_size) == 0 &&
         address.sin_family == AF_INET && ntohl(address.sin_addr.s_addr) == INADDR_LOOPBACK &&
         ntohs(address.sin_port) == port &&
         ::getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &listens_size) == 0 &&
         listens != 0;
}

}  // namespace

Result<Handover> Handover::replace_listener(int port) {
  constexpr std::string_view kAction = "cannot connect to civetweb";
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return fail_with_errno(errno, kAction);
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  const long descriptors = ::sysconf(_SC_OPEN_MAX);
  for (int descriptor = 0; descriptor < descriptors; ++descriptor) {
    if (!listens_on_loopback(descriptor, port)) continue;
    if (::dup3(reader.get(), descriptor, O_CLOEXEC) < 0) return fail_with_errno(errno, kAction);
    return Handover(std::move(writer));
  }
  return fail(Reason::failed, std::string(kAction));
}

Result<Descriptor> Handover::pass(std::string_view head) const {
  constexpr std::string_view kAction = "cannot pass a request to civetweb";
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_with_errno(errno, kAction);
  }
  Descriptor ours(ends[0]);
  const int theirs = ends[1];
  // After the shutdown a worker cannot wait for more, not even for a body that the head announces.
  if (::send(ours.get(), head.data(), head.size(), MSG_NOSIGNAL) != std::ssize(head) ||
      ::shutdown(ours.get(), SHUT_WR) != 0 ||
      ::write(pipe_.get(), &theirs, sizeof theirs) != sizeof theirs) {
    const int code = errno;
    ::close(theirs);
    return fail_with_errno(code, kAction);
  }
  return ours;
}

}  // namespace rdma
