#pragma once

#include <memory>

#include "base/error.hpp"
#include "exporter/http/message.hpp"
#include "exporter/log.hpp"
#include "host/descriptor.hpp"

struct mg_context;

namespace rdma {

// civetweb, with a fixed number of workers, which parse requests and run the handler. It listens on
// no address, and gets requests only through serve().
class RequestPool {
 public:
  RequestPool(HttpHandler handler, Log log);
  RequestPool(const RequestPool&) = delete;
  RequestPool& operator=(const RequestPool&) = delete;
  // Waits for the handlers that are running.
  ~RequestPool();

  Result<void> start(std::size_t workers);
  // Returns the socket on which the answer arrives. It ends with the answer.
  Result<Descriptor> serve(std::string_view head) const;

 private:
  struct Callbacks;

  const HttpHandler handler_;
  const Log log_;
  Descriptor queue_;  // civetweb reads the descriptors of its connections from the other end
  mg_context* context_ = nullptr;
};

}  // namespace rdma
