#include <netinet/in.h>
#include <poll.h>

#include <condition_variable>
#include <filesystem>
#include <thread>

#include "exporter/http/request_head.hpp"
#include "exporter/http/routes.hpp"
#include "exporter/http/server.hpp"
#include "tests/support/catch.hpp"

namespace rdma::http_test {
namespace {

using namespace std::chrono_literals;

template <typename Condition>
bool comes_true(Condition condition) {
  for (const Time end = Clock::now() + 60s; Clock::now() < end; std::this_thread::sleep_for(2ms)) {
    if (condition()) return true;
  }
  return false;
}

// Holds the threads that pass it until it is opened.
class Barrier {
 public:
  void pass() {
    std::unique_lock lock(mutex_);
    ++arrivals;
    opened_.wait_for(lock, 120s, [&] { return is_open_; });
  }
  void open() {
    const std::lock_guard lock(mutex_);
    is_open_ = true;
    opened_.notify_all();
  }

  std::atomic<std::size_t> arrivals = 0;

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  bool is_open_ = false;
};

class LoggedLines {
 public:
  Log log() {
    return [this](LogLevel, std::string_view message, const LogFields& fields) {
      const std::lock_guard lock(mutex_);
      text_.append(message).append(format_log_fields(LogFormat::logfmt, fields) + "\n");
    };
  }
  std::string text() {
    const std::lock_guard lock(mutex_);
    return text_;
  }
  bool come_to_say(std::string_view words) {
    return comes_true([&] { return text().find(words) != std::string::npos; });
  }

 private:
  std::mutex mutex_;
  std::string text_;
};

// The real routes on loopback, whose scrapes hang until the barrier opens. /large is 1 MiB.
struct Served {
  static constexpr std::size_t kLarge = 1 << 20;
  static inline const Judge judge{};

  Served() = default;
  Served(const Served&) = delete;
  Served& operator=(const Served&) = delete;
  ~Served() { scrapes.open(); }

  void start(std::size_t max_requests) {
    const auto scrape = [this](const ScrapeRequest&) {
      scrapes.pass();
      return JudgedView();
    };
    const std::shared_ptr<const Site> site(new Site{
        scrape, enabled, metrics, {"/metrics"}, RequestLimit(max_requests), refusals, judge});
    const auto handler = [this, site](const HttpRequest& request) {
      if (request.path == "/large") return HttpResponse{200, std::string(kLarge, 'x')};
      return route(request, rules, *site);
    };
    server = HttpServer::start({{"127.0.0.1", 0}}, nullptr, limits, handler, lines.log()).value();
  }

  Descriptor connect() const {
    Descriptor client(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const int small = 16384;
    const timeval patience{60, 0};
    ::setsockopt(client.get(), SOL_SOCKET, SO_RCVBUF, &small, sizeof small);
    ::setsockopt(client.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const sockaddr_in address{AF_INET,
                              htons(static_cast<std::uint16_t>(server->ports().front())),
                              {htonl(INADDR_LOOPBACK)}};
    REQUIRE(::connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) ==
            0);
    return client;
  }

  Descriptor ask(const std::string& path) const {
    Descriptor client = connect();
    const std::string request = "GET " + path + " HTTP/1.1\r\n\r\n";
    REQUIRE(::write(client.get(), request.data(), request.size()) == std::ssize(request));
    return client;
  }

  std::vector<Descriptor> ask_for_metrics(std::size_t times) const {
    std::vector<Descriptor> clients;
    while (clients.size() < times) clients.push_back(ask("/metrics"));
    return clients;
  }

  static std::string answer_on(const Descriptor& client) {
    std::string answer;
    std::array<char, 16384> buffer{};
    for (ssize_t size = 0; (size = ::read(client.get(), buffer.data(), buffer.size())) > 0;) {
      answer.append(buffer.data(), static_cast<std::size_t>(size));
    }
    return answer;
  }
  static std::string status_on(const Descriptor& client) { return answer_on(client).substr(9, 3); }
  static bool has_news(const Descriptor& client, std::chrono::milliseconds within) {
    pollfd watched{client.get(), POLLIN, 0};
    return ::poll(&watched, 1, static_cast<int>(within.count())) == 1;
  }

  ClientLimits limits{.request_time = 10min};
  Barrier scrapes;
  LoggedLines lines;
  ThrottledLog refusals{lines.log()};
  const Settings settings{};
  const CollectorSet enabled = default_collectors();
  MetricsRenderer metrics{settings, lines.log()};
  const AccessControl::Rules rules{std::nullopt, WebConfig()};
  std::unique_ptr<HttpServer> server;
};

TEST_CASE_METHOD(Served, "Past the limit scrapes get 503, and probes answer", "[threads]") {
  start(5);
  const auto hanging = ask_for_metrics(5);
  REQUIRE(comes_true([&] { return scrapes.arrivals == 5; }));
  for (const char* path : {"/metrics", "/", "/leaks.json", "/failures.json"}) {
    CHECK(status_on(ask(path)) == "503");
  }
  CHECK(status_on(ask("/-/healthy")) == "200");
  scrapes.open();
  for (const Descriptor& client : hanging) CHECK(status_on(client) == "200");
  CHECK(status_on(ask("/metrics")) == "200");
}

TEST_CASE_METHOD(Served, "Without a limit scrapes queue, and probes pass them", "[threads]") {
  limits.workers = 6;
  start(0);
  const auto hanging = ask_for_metrics(10);
  REQUIRE(comes_true([&] { return scrapes.arrivals == 4; }));
  for (const char* path : {"/-/healthy", "/-/ready?x", "http://host/-/ready"}) {
    CHECK(status_on(ask(path)) == "200");
  }
  CHECK(scrapes.arrivals == 4);
  scrapes.open();
  for (const Descriptor& client : hanging) CHECK(status_on(client) == "200");
}

TEST_CASE_METHOD(Served, "Waiting for a request or for a worker has an end", "[threads]") {
  limits.workers = 3;
  limits.request_time = 500ms;
  start(0);
  const Descriptor hanging = ask("/metrics");
  REQUIRE(comes_true([&] { return scrapes.arrivals == 1; }));
  const Descriptor queued = ask("/metrics");
  const Descriptor idle = connect();
  const Descriptor dripping = connect();
  std::size_t dripped = 0;
  while (!has_news(dripping, 10ms) && ::send(dripping.get(), "x", 1, MSG_NOSIGNAL) == 1) ++dripped;
  CHECK(dripped < kMaxHeadBytes);
  CHECK(answer_on(dripping).empty());
  CHECK(has_news(idle, 60s));
  CHECK(status_on(queued) == "503");
  CHECK(lines.come_to_say("sent no complete request in time"));
  scrapes.open();
  CHECK(status_on(hanging) == "200");
}

TEST_CASE_METHOD(Served, "Unread answers hold no worker, and the oldest are dropped", "[threads]") {
  limits.workers = 3;
  limits.unread_bytes = 7 * kLarge;
  start(0);
  std::vector<Descriptor> deaf;
  while (deaf.size() < 10) {
    deaf.push_back(ask("/large"));
    REQUIRE(has_news(deaf.back(), 60s));
  }
  CHECK(status_on(ask("/-/healthy")) == "200");
  // With their headers, six fit.
  for (std::size_t at = 0; at < deaf.size(); ++at) {
    CHECK((answer_on(deaf[at]).size() > kLarge) == (at >= 4));
  }
  CHECK(lines.come_to_say("too many answers are unread"));
}

TEST_CASE_METHOD(Served, "An answer larger than the limit on unread ones is sent", "[threads]") {
  limits.unread_bytes = 1;
  start(0);
  CHECK(answer_on(ask("/large")).size() > kLarge);
}

TEST_CASE_METHOD(Served, "An answer that is not read in time is dropped", "[threads]") {
  limits.answer_time = 20ms;
  start(0);
  const Descriptor deaf = ask("/large");
  CHECK(lines.come_to_say("did not read its answer in time"));
  CHECK(answer_on(deaf).size() < kLarge);
}

TEST_CASE_METHOD(Served, "Clients that have been served leave no thread or descriptor",
                 "[threads]") {
  const auto count = [](const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  };
  limits.closing_time = 20ms;
  start(0);
  const auto threads = count("/proc/self/task");
  const auto descriptors = count("/proc/self/fd");
  const auto clients = ask_for_metrics(20);
  REQUIRE(comes_true([&] { return scrapes.arrivals == 20; }));
  scrapes.open();
  for (const Descriptor& client : clients) CHECK(status_on(client) == "200");
  CHECK(comes_true([&] { return count("/proc/self/task") <= threads; }));
  CHECK(comes_true([&] { return count("/proc/self/fd") <= descriptors + std::ssize(clients); }));
  for (const Descriptor& client : ask_for_metrics(20)) CHECK(status_on(client) == "200");
}

TEST_CASE("Clients get at most half of the descriptors") {
  for (const std::size_t descriptors : {128U, 256U, 1024U, 3112U, 1U << 20U}) {
    const ClientLimits limits = ClientLimits::within(descriptors);
    CHECK(limits.connections + (2 * limits.workers) < descriptors / 2);
    CHECK(limits.connections > limits.workers);
  }
  CHECK(ClientLimits::within(1024).connections == 288);
  CHECK(ClientLimits::within(1024).workers == 102);
  CHECK(ClientLimits::within(3112).connections == ClientLimits().connections);
  CHECK(ClientLimits::within(8).workers > ClientLimits::kWorkersForProbes);
}

TEST_CASE("A head ends at its empty line, however it arrives") {
  const std::string head = "GET / HTTP/1.1\r\nA: b\r\n\r\n";
  for (std::size_t seen = 0; seen < head.size(); ++seen) {
    CHECK(!complete_head(head.substr(0, seen)));
    CHECK(complete_head(head + "body", seen).value_or("").size() == head.size());
  }
  CHECK(!complete_head(std::string(kMaxHeadBytes - 1, 'x')));
  CHECK(complete_head(std::string(kMaxHeadBytes + 9, 'x')).value_or("").size() == kMaxHeadBytes);
}

TEST_CASE("Only the scheme and the host of an absolute target are removed") {
  CHECK(in_origin_form("GET http://a:1/b?c HTTP/1.1\r\n") == "GET /b?c HTTP/1.1\r\n");
  CHECK(in_origin_form("GET HTTPS://a?c=/d HTTP/1.1\r\n") == "GET /?c=/d HTTP/1.1\r\n");
  for (const char* same : {"GET /?a=http://b/c HTTP/1.1", "GET\r\nA: http://b/c", "GET http", ""}) {
    CHECK(in_origin_form(same) == same);
  }
}

TEST_CASE("A message is logged once a minute, with its total", "[threads]") {
  LoggedLines lines;
  ThrottledLog log(lines.log());
  for (const auto at : {1s, 2s, 60s}) log.note(LogLevel::warn, "first", {}, Time(at));
  REQUIRE(lines.come_to_say("first"));
  log.note(LogLevel::warn, "second", {}, Time(60s));
  REQUIRE(lines.come_to_say("second"));
  CHECK(lines.text() == "first total=1\nsecond total=1\n");
  CHECK(comes_true([&] {
    log.note(LogLevel::warn, "first", {}, Time(61s));
    return lines.text().rfind("first") > 0;
  }));
}

TEST_CASE("A log that cannot be written holds up no client", "[threads]") {
  Barrier writing;
  {
    ThrottledLog log([&](auto&&...) { writing.pass(); });
    for (const auto at : {1h, 2h, 3h}) log.note(LogLevel::warn, "again", {}, Time(at));
    writing.open();
  }
  CHECK(writing.arrivals == 1);
}

// The user a has the password "b". Hashing hangs until the barrier opens.
struct SlowHashing {
  static constexpr const char* kRight = "Basic YTpi";
  static constexpr const char* kWrong = "Basic YTpj";

  // One request more than may wait is turned away, which shows that the others are waiting.
  std::map<Passwords::Verdict, std::size_t> crowd_with(const char* header) {
    std::vector<std::future<Passwords::Verdict>> requests;
    std::atomic<bool> is_full = false;
    while (requests.size() <= Passwords::kMaxWaiting) {
      requests.push_back(std::async(std::launch::async, [&] {
        const auto verdict = passwords.check(header);
        is_full = true;
        return verdict;
      }));
    }
    CHECK(comes_true([&] { return is_full.load(); }));
    hashing.open();
    std::map<Passwords::Verdict, std::size_t> verdicts;
    for (auto& request : requests) ++verdicts[request.get()];
    return verdicts;
  }

  Barrier hashing;
  const Passwords passwords{{{"a", "hash"}}, [this](const std::string& password, const auto&) {
                              hashing.pass();
                              return password == "b";
                            }};
};

TEST_CASE_METHOD(SlowHashing, "Requests at one time hash the same password once", "[threads]") {
  const bool is_right = GENERATE(true, false);
  auto verdicts = crowd_with(is_right ? kRight : kWrong);
  CHECK(verdicts[is_right ? Passwords::Verdict::admitted : Passwords::Verdict::refused] ==
        Passwords::kMaxWaiting);
  CHECK(verdicts[Passwords::Verdict::busy] == 1);
  CHECK(hashing.arrivals == 1);
}

TEST_CASE_METHOD(SlowHashing, "A refusal of an unknown user does not refuse a known one") {
  hashing.open();
  CHECK(passwords.check("Basic eDpi") == Passwords::Verdict::refused);  // x:b
  CHECK(passwords.check(kRight) == Passwords::Verdict::admitted);
}

}  // namespace
}  // namespace rdma::http_test
