#include "base/addresses.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

namespace rdma {

std::string socket_address_text(std::string_view bytes) {
  constexpr sa_family_t kInfiniBand = 27;
  constexpr std::size_t kGidOffset = 8;  // in sockaddr_ib, which has no port
  std::array<char, sizeof(sockaddr_in6)> padded{};
  if (bytes.copy(padded.data(), padded.size()) < kGidOffset + sizeof(in6_addr)) return {};
  const auto address = std::bit_cast<sockaddr_in6>(padded);
  std::array<char, INET6_ADDRSTRLEN> text{};
  const auto host = [&](int family, std::size_t offset) {
    return std::string(::inet_ntop(family, &padded.at(offset), text.data(), text.size()));
  };
  const std::string port = ":" + std::to_string(ntohs(address.sin6_port));
  if (address.sin6_family == AF_INET) return host(AF_INET, offsetof(sockaddr_in, sin_addr)) + port;
  if (address.sin6_family == kInfiniBand) return host(AF_INET6, kGidOffset);
  if (address.sin6_family != AF_INET6) return {};
  return "[" + host(AF_INET6, offsetof(sockaddr_in6, sin6_addr)) + "]" + port;
}

std::string host_of_address(std::string_view text) {
  if (text.starts_with('[')) return std::string(text.substr(1, text.find(']') - 1));
  return std::string(std::ranges::count(text, ':') == 1 ? text.substr(0, text.find(':')) : text);
}

}  // namespace rdma
