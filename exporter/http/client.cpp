#include "exporter/http/client.hpp"

#include <civetweb.h>
#include <fmt/core.h>

#include <array>
#include <memory>

namespace rdma {
namespace {

// An exporter with a stuck adapter answers with what it has by the end of the scrape's timeout.
constexpr std::chrono::seconds kScrapeTimeout{3};
constexpr std::chrono::milliseconds kAnswerTimeout{5000};
constexpr std::size_t kMaxAnswerBytes = std::size_t{64} << 20U;

std::string host_to_ask(const ListenAddress& address) {
  if (address.host.empty() || address.host == "0.0.0.0") return "127.0.0.1";
  return address.host == "::" ? "::1" : address.host;
}

}  // namespace

Result<std::string> ask_exporter(const ListenAddress& address, std::string_view path,
                                 Duration at_most) {
  const auto patience =
      std::chrono::ceil<std::chrono::milliseconds>(std::min<Duration>(at_most, kAnswerTimeout));
  const std::string host = host_to_ask(address);
  const std::string name = describe({host, address.port});
  std::array<char, 256> error{};
  const std::unique_ptr<mg_connection, void (*)(mg_connection*)> connection(
      mg_connect_client(host.c_str(), address.port, 0, error.data(), error.size()),
      mg_close_connection);
  if (!connection) return fail(Reason::vanished, "no exporter listens at " + name);
  const Time deadline = Clock::now() + patience;
  const std::string request = fmt::format(
      "GET {} HTTP/1.1\r\nHost: {}\r\nX-Prometheus-Scrape-Timeout-Seconds: {}\r\n"
      "Connection: close\r\n\r\n",
      path, name, kScrapeTimeout.count());
  if (mg_write(connection.get(), request.data(), request.size()) < 0 ||
      mg_get_response(connection.get(), error.data(), error.size(),
                      static_cast<int>(patience.count())) < 0) {
    return fail(Reason::failed, name + " uses TLS or does not answer");
  }
  if (const int status = mg_get_response_info(connection.get())->status_code; status != 200) {
    return fail(Reason::failed, status == 401 ? name + " needs a password"
                                              : fmt::format("{} answers {}", name, status));
  }
  std::string body;
  std::array<char, 4096> buffer{};
  while (body.size() < kMaxAnswerBytes && Clock::now() < deadline) {
    const int size = mg_read(connection.get(), buffer.data(), buffer.size());
    if (size <= 0) return body;
    body.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return fail(Reason::limit, "the answer of " + name + " does not end");
}

}  // namespace rdma
