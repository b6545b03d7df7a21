#include "exporter/http/server.hpp"

#include "exporter/http/reception.hpp"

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
  auto reception = std::make_unique<Reception>(std::move(sockets), tls, limits, std::move(handler),
                                               std::move(log));
  if (const auto opened = reception->open(); !opened) return fail(opened.error());
  return std::make_unique<HttpServer>(std::move(reception), std::move(ports));
}

HttpServer::HttpServer(std::unique_ptr<Reception> reception, std::vector<int> ports)
    : reception_(std::move(reception)),
      ports_(std::move(ports)),
      thread_([this] { reception_->run(); }) {}

HttpServer::~HttpServer() { reception_->stop(); }

}  // namespace rdma
