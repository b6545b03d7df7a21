#include "exporter/http/connection_loop.hpp"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "exporter/http/listener.hpp"
#include "exporter/http/request_head.hpp"

namespace rdma {
namespace {

constexpr std::string_view kNoWorker = "503 Service Unavailable";

std::string bare_answer(std::string_view status) {
  return fmt::format("HTTP/1.1 {}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", status);
}

int epoll_timeout(std::optional<Time> until) {
  if (!until) return -1;
  const Duration left = std::max(*until - Clock::now(), Duration());
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count());
}

}  // namespace

ConnectionLoop::ConnectionLoop(std::vector<Descriptor> listeners, SSL_CTX* tls,
                               const ClientLimits& limits, HttpHandler handler, Log log)
    : listeners_(std::move(listeners)),
      tls_(tls),
      limits_(limits),
      log_(log),
      pool_(std::move(handler), std::move(log)),
      epoll_(::epoll_create1(EPOLL_CLOEXEC)),
      stop_signal_(::eventfd(0, EFD_CLOEXEC)) {}

Result<void> ConnectionLoop::open() {
  const auto add = [&](const Descriptor& one) { return watch(EPOLL_CTL_ADD, one.get(), EPOLLIN); };
  if (!epoll_ || !stop_signal_ || !add(stop_signal_) ||
      !std::all_of(listeners_.begin(), listeners_.end(), add)) {
    return fail_with_errno(errno, "cannot wait for clients");
  }
  return pool_.start(limits_.workers);
}

void ConnectionLoop::stop() const { ::eventfd_write(stop_signal_.get(), 1); }

void ConnectionLoop::run() {
  std::array<epoll_event, 64> events{};
  while (true) {
    try {
      const int timeout = epoll_timeout(enforce_deadlines(Clock::now()));
      const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), timeout);
      if (count < 0 && errno != EINTR) return;  // The program is closing all its descriptors.
      for (const epoll_event& event :
           std::span(events.data(), static_cast<std::size_t>(std::max(count, 0)))) {
        if (event.data.fd == stop_signal_.get()) return;
        handle(event.data.fd);
        assign_workers();
      }
    } catch (const std::bad_alloc&) {
      for (Queue& queue : queues_) {
        while (!queue.empty()) close(queue.begin());
      }
      log_.note(LogLevel::error, "out of memory; closed every connection", {});
    }
  }
}

// The socket may have been closed or reused since its event. No call blocks, so that is harmless.
void ConnectionLoop::handle(int socket) {
  if (const auto found = waiting_.find(socket); found != waiting_.end()) {
    advance(found->second);
  } else if (std::any_of(listeners_.begin(), listeners_.end(),
                         [&](const Descriptor& one) { return one.get() == socket; })) {
    admit(socket);
  }
}

// Takes one connection, so that a flood of new ones cannot starve those that are under way.
void ConnectionLoop::admit(int listener) {
  Descriptor socket(::accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!socket) {
    const Error error = fail_with_errno(errno, "cannot accept a connection").value();
    if (!is_shortage(error)) return;
    log_.note(LogLevel::warn, "cannot accept connections", {{"error", error.message}});
    if (shed_oldest()) return;
    for (const Descriptor& one : listeners_) watch(EPOLL_CTL_MOD, one.get(), 0);
    accepts_again_at_ = Clock::now() + std::chrono::milliseconds(100);
    return;
  }
  std::size_t connections = 0;
  for (const Queue& queue : queues_) connections += queue.size();
  if (connections >= limits_.connections && !shed_oldest()) return;
  Queue& queue = queues_[receiving];
  queue.push_back({Stream(std::move(socket), tls_), receiving, Clock::now()});
  receive(std::prev(queue.end()));
}

void ConnectionLoop::advance(Handle connection) {
  switch (connection->phase) {
    case receiving:
      return receive(connection);
    case served:
      return collect_answer(connection);
    case sending:
      return send_answer(connection);
    default:
      return await_close(connection);
  }
}

void ConnectionLoop::receive(Handle connection) {
  const std::size_t seen = connection->text.size();
  const Stream::Step step = connection->client.read(connection->text);
  if (const std::string_view error = connection->client.tls_error(); !error.empty()) {
    log_.note(
        LogLevel::debug, "TLS failed",
        {{"peer", describe_peer(connection->client.socket())}, {"error", std::string(error)}});
    return begin_answer(connection, {});  // lets the alert arrive
  }
  const auto head = complete_head(connection->text, seen);
  if (!head) return wait_for(connection, connection->client, step);
  connection->text = in_origin_form(*head);
  stop_waiting(connection);
  enter(connection, is_probe(raw_path_of(connection->text)) ? probing : queued);
}

void ConnectionLoop::assign_workers() {
  for (const auto& [phase, workers] :
       {std::pair(probing, limits_.workers),
        {queued, limits_.workers - ClientLimits::kWorkersForProbes}}) {
    while (!queues_[phase].empty() && queues_[served].size() < workers) {
      const auto connection = queues_[phase].begin();
      auto worker = pool_.serve(connection->text);
      if (!worker) {
        log_.note(LogLevel::warn, "cannot serve a request", {{"error", worker.error().message}});
        begin_answer(connection, bare_answer(kNoWorker));
        continue;
      }
      connection->worker = Stream(std::move(*worker), nullptr);
      connection->text.clear();
      enter(connection, served);
      wait_for(connection, connection->worker, Stream::Step::needs_input);
    }
  }
}

// Takes the whole answer, so that the worker never waits for the client.
void ConnectionLoop::collect_answer(Handle connection) {
  Stream::Step step = Stream::Step::done;
  while (step == Stream::Step::done) step = connection->worker.read(connection->text);
  if (step != Stream::Step::ended) return;
  stop_waiting(connection);
  connection->worker = {};
  // civetweb says nothing to a request without a path, such as `OPTIONS *`.
  begin_answer(connection, connection->text.empty() ? bare_answer("400 Bad Request")
                                                    : std::move(connection->text));
}

void ConnectionLoop::begin_answer(Handle connection, std::string answer) {
  connection->text = std::move(answer);
  enter(connection, sending);
  send_answer(connection);
  Queue& queue = queues_[sending];
  while (unread_bytes_ > limits_.unread_bytes && queue.size() > ClientLimits::kAnswersOfAnySize) {
    shed(queue.begin(), "too many answers are unread; closed the oldest connection");
  }
}

void ConnectionLoop::send_answer(Handle connection) {
  std::string_view rest = std::string_view(connection->text).substr(connection->sent);
  Stream::Step step = connection->client.write(rest);
  connection->sent = connection->text.size() - rest.size();
  if (step == Stream::Step::done) step = connection->client.finish();
  if (step == Stream::Step::done) {
    enter(connection, closing);
    std::string().swap(connection->text);
  }
  wait_for(connection, connection->client, step);
}

// Closing with unread input, such as a body, would reset the connection and could lose the answer.
void ConnectionLoop::await_close(Handle connection) {
  std::string ignored;
  wait_for(connection, connection->client, connection->client.read(ignored));
}

void ConnectionLoop::enter(Handle connection, Phase phase) {
  if (connection->phase == sending) unread_bytes_ -= connection->text.size();
  if (phase == sending) unread_bytes_ += connection->text.size();
  queues_[phase].splice(queues_[phase].end(), queues_[connection->phase], connection);
  connection->phase = phase;
  connection->since = Clock::now();
}

// Closes the connection if the stream has ended.
void ConnectionLoop::wait_for(Handle connection, const Stream& stream, Stream::Step step) {
  if (step == Stream::Step::ended) return close(connection);
  const std::uint32_t events = step == Stream::Step::needs_room ? EPOLLOUT : EPOLLIN;
  if (connection->awaited == events) return;
  if (!watch(connection->awaited == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, stream.socket(), events)) {
    return close(connection);
  }
  connection->watched = stream.socket();
  connection->awaited = events;
  waiting_[stream.socket()] = connection;
}

void ConnectionLoop::stop_waiting(Handle connection) {
  if (std::exchange(connection->awaited, 0) == 0) return;
  watch(EPOLL_CTL_DEL, connection->watched, 0);
  waiting_.erase(connection->watched);
}

bool ConnectionLoop::watch(int operation, int socket, std::uint32_t events) const {
  epoll_event event{events, {.fd = socket}};
  return ::epoll_ctl(epoll_.get(), operation, socket, &event) == 0;
}

void ConnectionLoop::close(Handle connection) {
  stop_waiting(connection);
  if (connection->phase == sending) {
    unread_bytes_ -= connection->text.size();
    connection->client.abandon();
  }
  queues_[connection->phase].erase(connection);
}

void ConnectionLoop::shed(Handle connection, std::string_view message) {
  // A connection that is closing has had its answer.
  if (connection->phase != closing) {
    log_.note(LogLevel::warn, message, {{"peer", describe_peer(connection->client.socket())}});
  }
  close(connection);
}

// Spares the connections that have a worker, since closing one would not free it.
bool ConnectionLoop::shed_oldest() {
  Queue* oldest = nullptr;
  for (const Phase phase : {receiving, probing, queued, sending, closing}) {
    Queue& queue = queues_[phase];
    if (!queue.empty() && (oldest == nullptr || queue.front().since < oldest->front().since)) {
      oldest = &queue;
    }
  }
  if (oldest != nullptr) shed(oldest->begin(), "too many connections; closed the oldest");
  return oldest != nullptr;
}

std::optional<Time> ConnectionLoop::enforce_deadlines(Time now) {
  std::optional<Time> next;
  const auto wake_at = [&](Time due) { next = std::min(due, next.value_or(due)); };
  for (const auto& [phase, allowed] : {std::pair(receiving, limits_.request_time),
                                       {probing, limits_.request_time},
                                       {queued, limits_.request_time},
                                       {sending, limits_.answer_time},
                                       {closing, limits_.closing_time}}) {
    Queue& queue = queues_[phase];
    while (!queue.empty() && queue.front().since + allowed <= now) time_out(queue.begin());
    if (!queue.empty()) wake_at(queue.front().since + allowed);
  }
  if (accepts_again_at_ && *accepts_again_at_ <= now) {
    for (const Descriptor& one : listeners_) watch(EPOLL_CTL_MOD, one.get(), EPOLLIN);
    accepts_again_at_.reset();
  }
  if (accepts_again_at_) wake_at(*accepts_again_at_);
  return next;
}

void ConnectionLoop::time_out(Handle connection) {
  if (connection->phase == probing || connection->phase == queued) {
    log_.note(LogLevel::warn, "refused a request for which no worker became free", {});
    return begin_answer(connection, bare_answer(kNoWorker));
  }
  shed(connection, connection->phase == receiving
                       ? "closed a connection that sent no complete request in time"
                       : "closed a connection that did not read its answer in time");
}

}  // namespace rdma
