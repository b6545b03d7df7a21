// Times things from inside the machine under test. Prints "BEGAN SECONDS" for each repetition, by
// the monotonic clock.
//
//   rdma-stopwatch scrape PORT REPEATS    the last reply goes to standard error
//   rdma-stopwatch totals PORT REPEATS    a scrape of the summary alone
//   rdma-stopwatch dump DEVICE_INDEX REPEATS    a bare MR dump with a 32 KiB buffer
//   rdma-stopwatch drain REPEATS    a repeat scrape's requests and reads of files, and nothing else

#include <arpa/inet.h>
#include <fmt/core.h>
#include <linux/netlink.h>

#include <array>
#include <cstring>

#include "exporter/scrape/scraper.hpp"
#include "host/descriptor.hpp"
#include "host/files.hpp"
#include "host/live_host.hpp"
#include "netlink/protocol.hpp"
#include "netlink/request.hpp"

namespace {

using namespace rdma;

// The format that Prometheus prefers, uncompressed.
constexpr std::string_view kScrapeRequest =
    "GET {} HTTP/1.0\r\nAccept: application/openmetrics-text;version=1.0.0\r\n\r\n";

void time_repeats(int repeats, const std::function<void()>& work) {
  for (; repeats > 0; --repeats) {
    const Time began = Clock::now();
    work();
    fmt::print("{} {}\n", Seconds(began.time_since_epoch()).count(),
               Seconds(Clock::now() - began).count());
  }
}

std::string fetch(int port, std::string_view path) {
  const Descriptor server(::socket(AF_INET, SOCK_STREAM, 0));
  const sockaddr_in address{
      AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  if (::connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      !write_all(server.get(), fmt::format(kScrapeRequest, path), "request")) {
    throw std::runtime_error("cannot reach the exporter");
  }
  std::string reply;
  std::array<char, 65536> buffer;
  for (ssize_t size = 0; (size = ::read(server.get(), buffer.data(), buffer.size())) > 0;) {
    reply.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return reply.substr(reply.find("\r\n\r\n") + 4);
}

// Looks at nothing but the end of the reply.
void drain(Host& host, std::string_view request) {
  nlmsghdr header{};
  std::memcpy(&header, request.data(), sizeof header);
  std::size_t replies = request.size() / header.nlmsg_len;
  const bool is_dump = (header.nlmsg_flags & NLM_F_DUMP) != 0;
  const auto reader = [&](std::string_view datagram) {
    if (!is_dump) return --replies == 0 ? Flow::done : Flow::more;
    for (; !datagram.empty(); datagram.remove_prefix(header.nlmsg_len)) {
      std::memcpy(&header, datagram.data(), sizeof header);
      if (header.nlmsg_type == NLMSG_DONE || header.nlmsg_type == NLMSG_ERROR) return Flow::done;
    }
    return Flow::more;
  };
  if (!host.exchange(request, reader)) throw std::runtime_error("netlink failed");
}

// Notes how to ask each question again.
class NotingHost : public LiveHost {
 public:
  using Question = std::function<void(Host&)>;

  NotingHost() : LiveHost({}) {}

  Result<void> exchange(std::string_view request, const DatagramReader& reader) override {
    note([bytes = std::string(request)](Host& host) { drain(host, bytes); });
    return LiveHost::exchange(request, reader);
  }

  Result<std::string> answer(const Query& query) override {
    note([query, subject = std::string(query.subject)](Host& host) {
      host.answer({query.operation, query.root, subject});
    });
    return LiveHost::answer(query);
  }

  std::vector<Question> take_questions() {
    const std::lock_guard lock(notes_mutex_);
    return std::move(questions_);
  }

 private:
  void note(Question question) {
    const std::lock_guard lock(notes_mutex_);
    questions_.push_back(std::move(question));
  }

  std::mutex notes_mutex_;
  std::vector<Question> questions_;
};

std::vector<NotingHost::Question> questions_of_a_repeat_scrape() {
  const auto host = std::make_shared<NotingHost>();
  ScraperConfig config;
  // The drain is a fixed yardstick: it opens and reads every file, and shares no answer.
  config.settings.spares_repeated_reads = false;
  Scraper scraper(host, config, [](auto&&...) {});
  scraper.scrape();
  host->take_questions();
  scraper.scrape();
  return host->take_questions();
}

void run(const std::vector<std::string>& words) {
  const std::string& subject = words.at(2);
  const int repeats = std::stoi(words.back());
  LiveHost host({});
  if (words[1] == "scrape" || words[1] == "totals") {
    const auto* const path = words[1] == "scrape" ? "/metrics" : "/metrics?collect[]=summary";
    std::string reply;
    time_repeats(repeats, [&] { reply = fetch(std::stoi(subject), path); });
    fmt::print(stderr, "{}", reply);
  } else if (words[1] == "dump") {
    const auto request =
        nldev::Request::dump(RDMA_NLDEV_CMD_RES_MR_GET)
            .with(RDMA_NLDEV_ATTR_DEV_INDEX, static_cast<std::uint32_t>(std::stoul(subject)));
    time_repeats(repeats, [&] { drain(host, request.bytes()); });
  } else {
    const auto questions = questions_of_a_repeat_scrape();
    time_repeats(repeats, [&] {
      for (const auto& ask : questions) ask(host);
    });
  }
}

}  // namespace

int main(int count, char** arguments) {
  try {
    run({arguments, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    std::ignore = std::fputs(error.what(), stderr);
    return 1;
  }
}
