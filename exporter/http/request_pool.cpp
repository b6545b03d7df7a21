#include "exporter/http/request_pool.hpp"

#include <civetweb.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <latch>
#include <thread>
#include <utility>

#include "base/strings.hpp"
#include "exporter/http/request_head.hpp"

namespace rdma {
namespace {

thread_local int queue_for_civetweb = -1;

}  // namespace

// civetweb has no call that takes a connection, and a port or a socket file would let local users
// past TLS. So cmake/civetweb.cmake compiles it with these in place of libc's four functions. The
// one Unix socket that it asks for is then the end of a socket pair that carries descriptors.
extern "C" int civetweb_socket(int domain, int type, int protocol) {
  return domain == AF_UNIX ? std::exchange(queue_for_civetweb, -1)
                           : ::socket(domain, type, protocol);
}
extern "C" int civetweb_bind(int /*queue*/, const sockaddr* /*address*/, socklen_t /*size*/) {
  return 0;
}
extern "C" int civetweb_listen(int /*queue*/, int /*backlog*/) { return 0; }
extern "C" int civetweb_accept(int queue, sockaddr* /*peer*/, socklen_t* /*size*/) {
  int connection = -1;
  return ::read(queue, &connection, sizeof connection) == sizeof connection ? connection : -1;
}

namespace {

Result<std::array<int, 2>> make_socket_pair(std::string_view action) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_with_errno(errno, action);
  }
  return ends;
}

// civetweb does not report all threads that fail to start, and would then leave requests
// unanswered.
bool can_start_threads(std::size_t count) {
  std::latch tried(1);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  try {
    while (threads.size() < count) threads.emplace_back([&tried] { tried.wait(); });
  } catch (const std::system_error&) {
    tried.count_down();
    return false;
  }
  tried.count_down();
  return true;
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

struct RequestPool::Callbacks {
  static const RequestPool& pool_of(const mg_connection* connection) {
    return *static_cast<const RequestPool*>(mg_get_user_data(mg_get_context(connection)));
  }

  // Takes every request, so that civetweb's own file and CORS handling never runs.
  static int on_request(mg_connection* connection) {
    const RequestPool& pool = pool_of(connection);
    try {
      const HttpRequest request = request_of(connection);
      const HttpResponse response = pool.handler_(request);
      send_response(connection, response, request.method != "HEAD");
      return response.status;
    } catch (const std::exception& error) {
      pool.log_(LogLevel::error, "request failed", {{"error", error.what()}});
      mg_send_http_error(connection, 500, "%s", "Internal error");
      return 500;
    }
  }

  // Any client can cause these messages, so they are logged at debug level.
  static int on_log(const mg_connection* connection, const char* message) {
    pool_of(connection).log_(LogLevel::debug, "http", {{"error", message}});
    return 1;
  }
};

RequestPool::RequestPool(HttpHandler handler, Log log)
    : handler_(std::move(handler)), log_(std::move(log)) {
  mg_init_library(MG_FEATURES_DEFAULT);
}

Result<void> RequestPool::start(std::size_t workers) {
  constexpr std::size_t kOtherThreads = 3;  // civetweb's dispatcher, and a margin
  if (!can_start_threads(workers + kOtherThreads)) {
    return fail(Reason::limit,
                fmt::format("cannot start the {} threads of the HTTP server", workers));
  }
  const auto ends = make_socket_pair("cannot start civetweb");
  if (!ends) return fail(ends.error());
  queue_ = Descriptor(ends->front());
  queue_for_civetweb = ends->back();
  mg_callbacks callbacks{};
  callbacks.begin_request = Callbacks::on_request;
  callbacks.log_message = Callbacks::on_log;
  const std::string threads = std::to_string(workers);
  const std::string head_bytes = std::to_string(kMaxHeadBytes);
  std::vector<const char*> options;
  for (const auto& [name, value] : {std::pair("listening_ports", "x"),  // a nameless Unix socket
                                    {"num_threads", threads.c_str()},
                                    {"max_request_size", head_bytes.c_str()},
                                    {"enable_keep_alive", "no"}}) {
    options.insert(options.end(), {name, value});
  }
  options.push_back(nullptr);
  context_ = mg_start(&callbacks, this, options.data());
  if (context_ == nullptr) return fail(Reason::failed, "cannot start civetweb");
  return {};
}

RequestPool::~RequestPool() {
  queue_ = Descriptor();  // wakes civetweb, so that it notices the stop at once
  if (context_ != nullptr) mg_stop(context_);
  mg_exit_library();
}

Result<Descriptor> RequestPool::serve(std::string_view head) const {
  constexpr std::string_view kAction = "cannot pass a request to civetweb";
  const auto ends = make_socket_pair(kAction);
  if (!ends) return fail(ends.error());
  Descriptor ours(ends->front());
  const int theirs = ends->back();
  // After the shutdown a worker cannot wait for more, not even for a body that the head announces.
  if (::send(ours.get(), head.data(), head.size(), MSG_NOSIGNAL) != std::ssize(head) ||
      ::shutdown(ours.get(), SHUT_WR) != 0 ||
      ::send(queue_.get(), &theirs, sizeof theirs, MSG_NOSIGNAL) != sizeof theirs) {
    const int code = errno;
    ::close(theirs);
    return fail_with_errno(code, kAction);
  }
  return ours;
}

}  // namespace rdma
