#pragma once

#include <memory>

#include "exporter/http/handover.hpp"
#include "exporter/http/message.hpp"
#include "exporter/log.hpp"

struct mg_context;

namespace rdma {

// One civetweb server with a fixed number of workers. It parses requests and runs the handler.
class Crew {
 public:
  static Result<std::unique_ptr<Crew>> start(std::size_t workers, HttpHandler handler, Log log);
  Crew(HttpHandler handler, Log log);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  // Waits for the handlers that are running.
  ~Crew();

  // Returns the socket on which the answer arrives. It ends with the answer.
  Result<Descriptor> serve(std::string_view head) const;

 private:
  struct Callbacks;

  const HttpHandler handler_;
  const Log log_;
  Result<Handover> handover_ = fail(Reason::failed, "civetweb cannot bind a port of 127.0.0.1");
  mg_context* context_ = nullptr;
};

}  // namespace rdma
