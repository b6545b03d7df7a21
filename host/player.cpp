#include "host/player.hpp"

#include <linux/netlink.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

namespace rdma {
namespace {

nlmsghdr header_of(std::string_view bytes) {
  nlmsghdr header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  return header;
}

std::string with_sequence_shifted(std::string_view message, std::uint32_t shift) {
  std::string shifted(message);
  nlmsghdr header = header_of(message);
  header.nlmsg_seq += shift;
  std::memcpy(shifted.data(), &header, std::min(sizeof header, shifted.size()));
  return shifted;
}

// One netlink request. Its sequence number only gives its place in a batch, so it is kept apart.
struct LoneRequest {
  std::string bytes;
  std::uint32_t sequence = 0;
};

std::vector<LoneRequest> requests_in(std::string_view batch) {
  std::vector<LoneRequest> requests;
  while (!batch.empty()) {
    const nlmsghdr header = header_of(batch);
    const std::string_view one = batch.substr(0, std::max<std::size_t>(header.nlmsg_len, 16));
    requests.push_back({with_sequence_shifted(one, -header.nlmsg_seq), header.nlmsg_seq});
    batch.remove_prefix(one.size());
  }
  return requests;
}

// The kernel answers each request of a batch with one datagram, in order.
void split_batches(RecordedPass& pass) {
  RecordedPass plain{pass.time, {}};
  for (auto& [question, answer] : pass.calls) {
    auto requests = requests_in(question.is_netlink() ? question.subject : "");
    if (requests.size() <= 1) {
      plain.calls.emplace_back(std::move(question), std::move(answer));
      continue;
    }
    for (std::size_t at = 0; at < requests.size() && at <= answer.parts.size(); ++at) {
      Answer own{{}, answer.error};
      if (at < answer.parts.size()) {
        own = {{with_sequence_shifted(answer.parts[at], -requests[at].sequence)}, {}};
      }
      plain.calls.emplace_back(Question::of(question.netns, requests[at].bytes), std::move(own));
    }
    answer = {};
  }
  pass = std::move(plain);
}

}  // namespace

class Player::Tape {
 public:
  explicit Tape(std::vector<RecordedPass> passes) : passes_(std::move(passes)) {
    for (RecordedPass& pass : passes_) split_batches(pass);
    index_pass();
  }

  // Gives the answers in the order recorded, and then repeats the last. Null if there is none.
  const Answer* next_answer(const Question& question) {
    const std::lock_guard lock(mutex_);
    const auto found = answers_.find(question);
    if (found == answers_.end()) return nullptr;
    Queue& queue = found->second;
    return queue.answers[std::min(queue.given++, queue.answers.size() - 1)];
  }

  Time now() {
    const std::lock_guard lock(mutex_);
    return Time(passes_[position_].time);
  }

  std::optional<Duration> time_to_next_pass() {
    const std::lock_guard lock(mutex_);
    if (position_ + 1 == passes_.size()) return std::nullopt;
    return passes_[position_ + 1].time - passes_[position_].time;
  }

  bool advance() {
    const std::lock_guard lock(mutex_);
    if (position_ + 1 == passes_.size()) return false;
    ++position_;
    index_pass();
    return true;
  }

 private:
  struct Queue {
    std::size_t pass = 0;
    std::size_t given = 0;
    std::vector<const Answer*> answers;
  };

  // Collectors remember some of what they read, so a file keeps its content from an earlier pass.
  void index_pass() {
    std::erase_if(answers_, [](const auto& entry) { return entry.first.is_netlink(); });
    for (const auto& [question, answer] : passes_.at(position_).calls) {
      Queue& queue = answers_[question];
      if (queue.pass != position_) queue = {.pass = position_};
      queue.answers.push_back(&answer);
    }
  }

  std::vector<RecordedPass> passes_;
  std::mutex mutex_;
  std::size_t position_ = 0;
  std::map<Question, Queue> answers_;
};

class Player::ReplayHost : public Host {
 public:
  ReplayHost(std::shared_ptr<Tape> tape, std::uint64_t netns)
      : tape_(std::move(tape)), netns_(netns) {}

  Result<void> exchange(std::string_view request, const DatagramReader& reader) override {
    for (const auto& [bytes, sequence] : requests_in(request)) {
      const Answer* const answer = tape_->next_answer(Question::of(netns_, bytes));
      if (answer == nullptr) return fail(Reason::unsupported, "the capture has no such request");
      for (const std::string& datagram : answer->parts) {
        if (reader(with_sequence_shifted(datagram, sequence)) != Flow::more) return {};
      }
      if (answer->error) return fail(*answer->error);
      if (answer->parts.empty()) break;
    }
    return fail(Reason::malformed, "the captured reply ends early");
  }

  Result<std::string> answer(const Query& query) override {
    const Question question = Question::of(netns_, query);
    const Answer* const answer = tape_->next_answer(question);
    if (answer != nullptr && answer->error) return fail(*answer->error);
    if (answer != nullptr && !answer->parts.empty()) return answer->parts.front();
    const bool is_file = query.operation <= Operation::inode;
    return fail(is_file ? Reason::vanished : Reason::unsupported,
                "the capture has no " + question.operation + " " + question.subject);
  }

  std::shared_ptr<Host> in_namespace(const Path& /*path*/, std::uint64_t inode) override {
    return std::make_shared<ReplayHost>(tape_, inode);
  }

  Time now() override { return tape_->now(); }
  void pause(Duration /*duration*/) override {}

 private:
  std::shared_ptr<Tape> tape_;
  std::uint64_t netns_;
};

Player::Player(std::vector<RecordedPass> passes)
    : tape_(std::make_shared<Tape>(std::move(passes))),
      host_(std::make_shared<ReplayHost>(tape_, 0)) {}

std::optional<Duration> Player::time_to_next_pass() const { return tape_->time_to_next_pass(); }

bool Player::advance() { return tape_->advance(); }

}  // namespace rdma
