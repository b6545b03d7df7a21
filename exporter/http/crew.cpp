#include "exporter/http/crew.hpp"

#include <civetweb.h>
#include <fmt/core.h>

#include <latch>
#include <thread>

#include "base/strings.hpp"
#include "exporter/http/request_head.hpp"

namespace rdma {
namespace {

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

struct Crew::Callbacks {
  static Crew& crew_of(const mg_context* context) {
    return *static_cast<Crew*>(mg_get_user_data(context));
  }

  // civetweb has bound its port, and has started no thread yet.
  static void on_bound(const mg_context* context) {
    mg_server_port bound{};
    if (mg_get_server_ports(context, 1, &bound) == 1) {
      crew_of(context).handover_ = Handover::replace_listener(bound.port);
    }
  }

  // Takes every request, so that civetweb's own file and CORS handling never runs.
  static int on_request(mg_connection* connection) {
    const Crew& crew = crew_of(mg_get_context(connection));
    try {
      const HttpRequest request = request_of(connection);
      // Without the handover, a request has come past TLS.
      const HttpResponse response = crew.handover_ ? crew.handler_(request) : HttpResponse{403};
      send_response(connection, response, request.method != "HEAD");
      return response.status;
    } catch (const std::exception& error) {
      crew.log_(LogLevel::error, "request failed", {{"error", error.what()}});
      mg_send_http_error(connection, 500, "%s", "Internal error");
      return 500;
    }
  }

  // Any client can cause these messages, so they are logged at debug level.
  static int on_log(const mg_connection* connection, const char* message) {
    crew_of(mg_get_context(connection)).log_(LogLevel::debug, "http", {{"error", message}});
    return 1;
  }
};

Crew::Crew(HttpHandler handler, Log log) : handler_(std::move(handler)), log_(std::move(log)) {
  mg_init_library(MG_FEATURES_DEFAULT);
}

Result<std::unique_ptr<Crew>> Crew::start(std::size_t workers, HttpHandler handler, Log log) {
  constexpr std::size_t kOtherThreads = 3;  // civetweb's dispatcher, and a margin
  if (!can_start_threads(workers + kOtherThreads)) {
    return fail(Reason::limit, "cannot start the threads of the HTTP server");
  }
  auto crew = std::make_unique<Crew>(std::move(handler), std::move(log));
  mg_callbacks callbacks{};
  callbacks.init_context = Callbacks::on_bound;
  callbacks.begin_request = Callbacks::on_request;
  callbacks.log_message = Callbacks::on_log;
  const std::string threads = std::to_string(workers);
  const std::string head_bytes = std::to_string(kMaxHeadBytes);
  std::vector<const char*> options;
  for (const auto& [name, value] : {std::pair("listening_ports", "127.0.0.1:0"),
                                    {"num_threads", threads.c_str()},
                                    {"max_request_size", head_bytes.c_str()},
                                    {"enable_keep_alive", "no"}}) {
    options.insert(options.end(), {name, value});
  }
  options.push_back(nullptr);
  crew->context_ = mg_start(&callbacks, crew.get(), options.data());
  if (!crew->handover_) return fail(crew->handover_.error());
  if (crew->context_ == nullptr) return fail(Reason::failed, "cannot start civetweb");
  return crew;
}

Crew::~Crew() {
  if (handover_) handover_->hang_up();
  if (context_ != nullptr) mg_stop(context_);
  mg_exit_library();
}

Result<Descriptor> Crew::serve(std::string_view head) const { return handover_->pass(head); }

}  // namespace rdma
