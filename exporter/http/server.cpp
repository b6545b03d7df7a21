#include "exporter/http/server.hpp"

#include <civetweb.h>
#include <fmt/core.h>
#include <netdb.h>

#include <array>
#include <cerrno>

#include "base/strings.hpp"
#include "host/descriptor.hpp"

namespace rdma {
namespace {

// Even a silent connection holds a thread until it times out, so the server has many threads and
// no keep-alive.
constexpr const char* kThreads = "64";
constexpr const char* kClientTimeoutMs = "10000";

constexpr std::string_view kAboutBuilding = "; scripts/run and the package use one that can";

bool host_has_ipv6() {
  return static_cast<bool>(Descriptor(::socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0)));
}

// Returns the address in civetweb's notation. It tries the bind first, because civetweb reports the
// cause of a failure only in its log.
Result<std::string> check_address(const ListenAddress& address) {
  const std::string action = "cannot listen on " + describe(address);
  const bool has_ipv6 = mg_check_feature(MG_FEATURES_IPV6) != 0;
  if (!has_ipv6 && address.host.find(':') != std::string::npos) {
    return fail(Reason::unsupported,
                action + ": this build's civetweb can do no IPv6" + std::string(kAboutBuilding));
  }
  const bool is_dual = address.host.empty() && has_ipv6 && host_has_ipv6();
  addrinfo hints{};
  hints.ai_family = is_dual || address.host.find(':') != std::string::npos ? AF_INET6 : AF_INET;
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = AI_PASSIVE | AI_NUMERICSERV;
  addrinfo* found = nullptr;
  const int status = ::getaddrinfo(address.host.empty() ? nullptr : address.host.c_str(),
                                   std::to_string(address.port).c_str(), &hints, &found);
  if (status != 0) return fail(Reason::failed, action + ": " + ::gai_strerror(status));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> resolved(found, ::freeaddrinfo);

  const Descriptor trial(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int yes = 1;
  std::array<char, NI_MAXHOST> numeric{};
  if (!trial || ::setsockopt(trial.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      ::bind(trial.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      ::getnameinfo(found->ai_addr, found->ai_addrlen, numeric.data(), numeric.size(), nullptr, 0,
                    NI_NUMERICHOST) != 0) {
    return fail_with_errno(errno, action);
  }
  return is_dual ? "+" + std::to_string(address.port) : describe({numeric.data(), address.port});
}

std::string url_decoded(std::string_view text) {
  std::string decoded(text.size() + 1, '\0');
  const int size = mg_url_decode(text.data(), static_cast<int>(text.size()), decoded.data(),
                                 static_cast<int>(decoded.size()), 1);
  decoded.resize(static_cast<std::size_t>(std::max(size, 0)));
  return decoded;
}

HttpRequest request_of(const mg_connection* connection) {
  const auto text = [](const char* value) {
    return std::string_view(value != nullptr ? value : "");
  };
  const mg_request_info& info = *mg_get_request_info(connection);
  HttpRequest request{text(info.request_method),
                      text(info.local_uri),
                      {},
                      text(mg_get_header(connection, "Accept")),
                      text(mg_get_header(connection, "Accept-Encoding")),
                      text(mg_get_header(connection, "X-Prometheus-Scrape-Timeout-Seconds")),
                      text(mg_get_header(connection, "Authorization"))};
  for (const std::string_view field : split(text(info.query_string), '&')) {
    const std::size_t equals = std::min(field.find('='), field.size());
    request.query.emplace_back(url_decoded(field.substr(0, equals)),
                               url_decoded(field.substr(std::min(equals + 1, field.size()))));
  }
  return request;
}

void send_response(mg_connection* connection, const HttpResponse& response, bool with_body) {
  std::string head = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nCache-Control: no-store\r\n"
      "X-Content-Type-Options: nosniff\r\nConnection: close\r\n",
      response.status, mg_get_response_code_text(connection, response.status),
      response.content_type, response.body.size());
  for (const std::string_view header : response.headers) head.append(header).append("\r\n");
  head += "\r\n";
  if (mg_write(connection, head.data(), head.size()) > 0 && with_body) {
    mg_write(connection, response.body.data(), response.body.size());
  }
}

}  // namespace

std::string describe(const ListenAddress& address) {
  const bool is_ipv6 = address.host.find(':') != std::string::npos;
  return fmt::format("{}{}{}:{}", is_ipv6 ? "[" : "", address.host, is_ipv6 ? "]" : "",
                     address.port);
}

struct HttpServer::Callbacks {
  static const HttpServer& server_of(const mg_connection* connection) {
    return *static_cast<const HttpServer*>(mg_get_user_data(mg_get_context(connection)));
  }

  // Takes every request, so that civetweb's own file and CORS handling never runs.
  static int on_request(mg_connection* connection) {
    const HttpServer& server = server_of(connection);
    try {
      const HttpRequest request = request_of(connection);
      const HttpResponse response = server.handler_(request);
      send_response(connection, response, request.method != "HEAD");
      return response.status;
    } catch (const std::exception& error) {
      server.log_(LogLevel::error, "request failed", {{"error", error.what()}});
      mg_send_http_error(connection, 500, "%s", "Internal error");
      return 500;
    }
  }

  static int on_tls_context(void** context, void* server) {
    *context = static_cast<const HttpServer*>(server)->tls_;
    return 1;
  }

  // Any client can cause these messages, so they are logged at debug level.
  static int on_log(const mg_connection* connection, const char* message) {
    server_of(connection).log_(LogLevel::debug, "http", {{"error", message}});
    return 1;
  }
};

Result<std::unique_ptr<HttpServer>> HttpServer::start(const std::vector<ListenAddress>& addresses,
                                                      SSL_CTX* tls, Handler handler, Log log) {
  std::string listed;
  for (const ListenAddress& address : addresses) {
    const auto checked = check_address(address);
    if (!checked) return fail(checked.error());
    listed += (listed.empty() ? "" : ",") + *checked + (tls != nullptr ? "s" : "");
  }
  auto server = std::make_unique<HttpServer>(tls, std::move(handler), std::move(log));
  mg_callbacks callbacks{};
  callbacks.begin_request = Callbacks::on_request;
  callbacks.external_ssl_ctx = tls != nullptr ? Callbacks::on_tls_context : nullptr;
  callbacks.log_message = Callbacks::on_log;
  std::vector<const char*> options;
  for (const auto& [name, value] : {std::pair("listening_ports", listed.c_str()),
                                    {"num_threads", kThreads},
                                    {"request_timeout_ms", kClientTimeoutMs},
                                    {"max_request_size", "8192"},
                                    {"enable_keep_alive", "no"},
                                    {"tcp_nodelay", "1"}}) {
    options.insert(options.end(), {name, value});
  }
  options.push_back(nullptr);
  const unsigned needed = tls != nullptr ? MG_FEATURES_TLS : MG_FEATURES_DEFAULT;
  if ((mg_init_library(needed) & needed) != needed) {
    mg_exit_library();
    return fail(Reason::unsupported,
                "this build's civetweb can do no TLS" + std::string(kAboutBuilding));
  }
  server->context_ = mg_start(&callbacks, server.get(), options.data());
  if (server->context_ == nullptr) {
    mg_exit_library();
    return fail(Reason::failed, "cannot listen on " + listed + "; do the addresses overlap?");
  }
  return server;
}

HttpServer::~HttpServer() {
  if (context_ == nullptr) return;
  mg_stop(context_);
  mg_exit_library();
}

std::vector<int> HttpServer::ports() const {
  std::array<mg_server_port, 64> bound{};
  const int count = mg_get_server_ports(context_, bound.size(), bound.data());
  std::vector<int> ports;
  std::transform(bound.begin(), bound.begin() + std::max(count, 0), std::back_inserter(ports),
                 [](const mg_server_port& one) { return one.port; });
  return ports;
}

}  // namespace rdma
