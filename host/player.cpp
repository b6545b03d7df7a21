#include "host/player.hpp"

#include <mutex>

#include "host/netlink_batch.hpp"

namespace rdma {
namespace {

Tape tape_of(const std::vector<RecordedPass>& passes) {
  TapeWriter writer;
  for (const RecordedPass& pass : passes) {
    writer.begin_pass(pass.time);
    for (const auto& [question, answer] : pass.calls) {
      writer.ask(question);
      for (const std::string& part : answer.parts) writer.add_part(part);
      if (answer.error) writer.set_error(*answer.error);
    }
  }
  return std::move(writer).finish();
}

}  // namespace

// The tape and its present pass, shared between threads.
class Player::Deck {
 public:
  explicit Deck(Tape tape) : tape_(std::move(tape)) {}

  std::optional<Tape::Position> next_answer(const Question& question) {
    const std::lock_guard lock(mutex_);
    return tape_.next_answer(question, pass_);
  }

  Tape::Piece take_piece(Tape::Position& position) {
    const std::lock_guard lock(mutex_);
    return tape_.take_piece(position);
  }

  Time now() {
    const std::lock_guard lock(mutex_);
    return Time(tape_.time_of(pass_));
  }

  std::optional<Duration> time_to_next_pass() {
    const std::lock_guard lock(mutex_);
    if (pass_ + 1 == tape_.size()) return std::nullopt;
    return tape_.time_of(pass_ + 1) - tape_.time_of(pass_);
  }

  bool advance() {
    const std::lock_guard lock(mutex_);
    if (pass_ + 1 == tape_.size()) return false;
    ++pass_;
    return true;
  }

 private:
  std::mutex mutex_;
  Tape tape_;
  std::size_t pass_ = 0;
};

class Player::ReplayHost : public Host {
 public:
  ReplayHost(std::shared_ptr<Deck> deck, std::uint64_t netns)
      : deck_(std::move(deck)), netns_(netns) {}

  Result<void> exchange(std::string_view request, const DatagramReader& reader) override {
    while (!request.empty()) {
      const auto [bytes, sequence] = take_lone_request(request);
      auto answer = deck_->next_answer(Question::of(netns_, bytes));
      if (!answer) return fail(Reason::unsupported, "the capture has no such request");
      Tape::Piece piece = deck_->take_piece(*answer);
      if (!piece.part && !piece.error) break;
      for (; piece.part; piece = deck_->take_piece(*answer)) {
        if (reader(with_sequence_shifted(*piece.part, sequence)) != Flow::more) return {};
      }
      if (piece.error) return fail(*piece.error);
    }
    return fail(Reason::malformed, "the captured reply ends early");
  }

  Result<std::string> answer(const Query& query) override {
    const Question question = Question::of(netns_, query);
    if (auto answer = deck_->next_answer(question)) {
      Tape::Piece first = deck_->take_piece(*answer);
      Tape::Piece last{{}, std::move(first.error)};
      for (bool has_more = first.part.has_value(); has_more; has_more = last.part.has_value()) {
        last = deck_->take_piece(*answer);
      }
      if (last.error) return fail(*last.error);
      if (first.part) return std::move(*first.part);
    }
    const bool is_file = query.operation <= Operation::inode;
    return fail(is_file ? Reason::vanished : Reason::unsupported,
                "the capture has no " + question.operation + " " + question.subject);
  }

  std::shared_ptr<Host> in_namespace(const Path& /*path*/, std::uint64_t inode) override {
    return std::make_shared<ReplayHost>(deck_, inode);
  }

  Time now() override { return deck_->now(); }
  void pause(Duration /*duration*/) override {}

 private:
  std::shared_ptr<Deck> deck_;
  std::uint64_t netns_;
};

Player::Player(Tape passes)
    : deck_(std::make_shared<Deck>(std::move(passes))),
      host_(std::make_shared<ReplayHost>(deck_, 0)) {}

Player::Player(const std::vector<RecordedPass>& passes) : Player(tape_of(passes)) {}

std::optional<Duration> Player::time_to_next_pass() const { return deck_->time_to_next_pass(); }

bool Player::advance() { return deck_->advance(); }

}  // namespace rdma
