#pragma once

#include <array>
#include <list>
#include <optional>
#include <unordered_map>

#include "exporter/http/client_limits.hpp"
#include "exporter/http/request_pool.hpp"
#include "exporter/http/stream.hpp"
#include "exporter/http/throttled_log.hpp"

namespace rdma {

// Does all waiting for clients on one thread: for the handshake, for the request, and for the
// answer to be read. A worker gets only a complete request, and is free once it has answered.
class ConnectionLoop {
 public:
  ConnectionLoop(std::vector<Descriptor> listeners, SSL_CTX* tls, const ClientLimits& limits,
                 HttpHandler handler, Log log);

  Result<void> open();
  // Returns after stop(), which any thread may call.
  void run();
  void stop() const;

 private:
  // A connection goes through these in order. A health check has a queue of its own.
  enum Phase : std::size_t { receiving, probing, queued, served, sending, closing, kPhases };

  struct Connection {
    Stream client;
    Phase phase = receiving;
    Time since;        // when the phase began
    std::string text;  // the request, and later the answer
    std::size_t sent = 0;
    Stream worker;     // from which the answer comes
    int watched = -1;  // the one socket that it waits for
    std::uint32_t awaited = 0;
  };
  // The oldest comes first.
  using Queue = std::list<Connection>;
  using Handle = Queue::iterator;

  void handle(int socket);
  void admit(int listener);
  void advance(Handle connection);
  void receive(Handle connection);
  void assign_workers();
  void collect_answer(Handle connection);
  void begin_answer(Handle connection, std::string answer);
  void send_answer(Handle connection);
  void await_close(Handle connection);

  void enter(Handle connection, Phase phase);
  void wait_for(Handle connection, const Stream& stream, Stream::Step step);
  void stop_waiting(Handle connection);
  bool watch(int operation, int socket, std::uint32_t events) const;
  void close(Handle connection);
  void shed(Handle connection, std::string_view message);
  bool shed_oldest();
  // Returns when to call again.
  std::optional<Time> enforce_deadlines(Time now);
  void time_out(Handle connection);

  const std::vector<Descriptor> listeners_;
  SSL_CTX* const tls_;
  const ClientLimits limits_;
  ThrottledLog log_;
  RequestPool pool_;
  Descriptor epoll_;
  Descriptor stop_signal_;
  std::array<Queue, kPhases> queues_;
  std::unordered_map<int, Handle> waiting_;  // by the watched socket
  std::size_t unread_bytes_ = 0;
  std::optional<Time> accepts_again_at_;  // while accepting fails
};

}  // namespace rdma
