#pragma once

#include <openssl/types.h>

#include <functional>
#include <memory>

#include "base/error.hpp"
#include "exporter/http/message.hpp"
#include "exporter/log.hpp"

struct mg_context;

namespace rdma {

struct ListenAddress {
  std::string host;  // empty for every address
  std::uint16_t port = 0;
};

// As HOST:PORT.
std::string describe(const ListenAddress& address);

// Serves from construction to destruction.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // `tls` is null for plain HTTP, and must outlive the server.
  static Result<std::unique_ptr<HttpServer>> start(const std::vector<ListenAddress>& addresses,
                                                   SSL_CTX* tls, Handler handler, Log log);
  HttpServer(SSL_CTX* tls, Handler handler, Log log)
      : tls_(tls), handler_(std::move(handler)), log_(std::move(log)) {}
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  // The bound ports, in the order of the addresses. For port 0, this is the one the kernel chose.
  std::vector<int> ports() const;

 private:
  struct Callbacks;

  SSL_CTX* const tls_;
  const Handler handler_;
  const Log log_;
  mg_context* context_ = nullptr;
};

}  // namespace rdma
