#pragma once

#include <openssl/types.h>

#include <memory>
#include <thread>

#include "exporter/http/client_limits.hpp"
#include "exporter/http/listener.hpp"
#include "exporter/http/message.hpp"
#include "exporter/log.hpp"

namespace rdma {

class ConnectionLoop;

// Serves from its start to its destruction.
class HttpServer {
 public:
  // `tls` is null for plain HTTP, and must outlive the server.
  static Result<std::unique_ptr<HttpServer>> start(const std::vector<ListenAddress>& addresses,
                                                   SSL_CTX* tls, const ClientLimits& limits,
                                                   HttpHandler handler, Log log);
  HttpServer(std::unique_ptr<ConnectionLoop> loop, std::vector<int> ports);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  // The bound ports, in the order of the addresses. For port 0, this is the one the kernel chose.
  const std::vector<int>& ports() const { return ports_; }

 private:
  const std::unique_ptr<ConnectionLoop> loop_;
  const std::vector<int> ports_;
  std::jthread thread_;
};

}  // namespace rdma
