#include "exporter/http/server.hpp"

#include "exporter/http/connection_loop.hpp"

namespace rdma {

Result<std::unique_ptr<HttpServer>> HttpServer::start(const std::vector<ListenAddress>& addresses,
                                                      SSL_CTX* tls, const ClientLimits& limits,
                                                      HttpHandler handler, Log log) {
  std::vector<Descriptor> sockets;
  std::vector<int> ports;
  for (const ListenAddress& address : addresses) {
    auto listener = listen_on(address);
    if (!listener) return fail(listener.error());
    sockets.push_back(std::move(listener->socket));
    ports.push_back(listener->port);
  }
  auto loop = std::make_unique<ConnectionLoop>(std::move(sockets), tls, limits, std::move(handler),
                                               std::move(log));
  if (const auto opened = loop->open(); !opened) return fail(opened.error());
  return std::make_unique<HttpServer>(std::move(loop), std::move(ports));
}

HttpServer::HttpServer(std::unique_ptr<ConnectionLoop> loop, std::vector<int> ports)
    : loop_(std::move(loop)), ports_(std::move(ports)), thread_([this] { loop_->run(); }) {}

HttpServer::~HttpServer() { loop_->stop(); }

}  // namespace rdma
