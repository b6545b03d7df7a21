#include "exporter/http/listener.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include <array>
#include <cerrno>
#include <memory>
#include <optional>

#include "base/strings.hpp"

namespace rdma {
namespace {

// Without these, the kernel would keep megabytes for each client that does not read, for minutes.
constexpr int kMaxUnsentBytes = 128 << 10;
constexpr int kMaxUnacknowledgedMs = 60'000;

bool host_has_ipv6() {
  return static_cast<bool>(Descriptor(::socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0)));
}

// `ask` is getsockname or getpeername.
template <typename Ask>
std::optional<ListenAddress> address_of(int socket, Ask ask) {
  sockaddr_storage storage{};
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (ask(socket, address, &size) != 0 ||
      ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return std::nullopt;
  }
  return ListenAddress{host.data(), parse_number<std::uint16_t>(port.data()).value_or(0)};
}

}  // namespace

std::string describe(const ListenAddress& address) {
  const bool is_ipv6 = address.host.find(':') != std::string::npos;
  return fmt::format("{}{}{}:{}", is_ipv6 ? "[" : "", address.host, is_ipv6 ? "]" : "",
                     address.port);
}

Result<Listener> listen_on(const ListenAddress& address) {
  const std::string action = "cannot listen on " + describe(address);
  const bool is_dual = address.host.empty() && host_has_ipv6();
  const bool is_ipv6 = is_dual || address.host.find(':') != std::string::npos;
  addrinfo hints{};
  hints.ai_family = is_ipv6 ? AF_INET6 : AF_INET;
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = AI_PASSIVE | AI_NUMERICSERV;
  addrinfo* found = nullptr;
  const int status = ::getaddrinfo(address.host.empty() ? nullptr : address.host.c_str(),
                                   std::to_string(address.port).c_str(), &hints, &found);
  if (status != 0) return fail(Reason::failed, action + ": " + ::gai_strerror(status));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> resolved(found, ::freeaddrinfo);

  Descriptor socket(::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const auto set = [&](int level, int name, int value) {
    return ::setsockopt(socket.get(), level, name, &value, sizeof value) == 0;
  };
  if (!socket || !set(SOL_SOCKET, SO_REUSEADDR, 1) ||
      (is_ipv6 && !set(IPPROTO_IPV6, IPV6_V6ONLY, is_dual ? 0 : 1))) {
    return fail_with_errno(errno, action);
  }
  // Each connection inherits these. It works without them, so a refusal is no error.
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(IPPROTO_TCP, TCP_NOTSENT_LOWAT, kMaxUnsentBytes);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, kMaxUnacknowledgedMs);
  if (::bind(socket.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    return fail_with_errno(errno, action);
  }
  const auto bound = address_of(socket.get(), ::getsockname);
  if (!bound) return fail_with_errno(errno, action);
  return Listener{std::move(socket), bound->port};
}

std::string describe_peer(int socket) {
  const auto peer = address_of(socket, ::getpeername);
  return peer ? describe(*peer) : "";
}

}  // namespace rdma
