#include "host/recorder.hpp"

#include <mutex>
#include <utility>

namespace rdma {

class Recorder::Journal {
 public:
  // Records the start of a call and returns its number.
  std::size_t open(Question question) {
    const std::lock_guard lock(mutex_);
    calls_.emplace_back(std::move(question),
                        Answer{{}, Error{Reason::timed_out, "the kernel had not answered"}});
    return taken_ + calls_.size() - 1;
  }

  void close(std::size_t number, Answer answer) {
    const std::lock_guard lock(mutex_);
    if (number >= taken_) calls_[number - taken_].second = std::move(answer);
  }

  std::vector<std::pair<Question, Answer>> take() {
    const std::lock_guard lock(mutex_);
    taken_ += calls_.size();
    return std::exchange(calls_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<Question, Answer>> calls_;
  std::size_t taken_ = 0;
};

class Recorder::RecordingHost : public Host {
 public:
  RecordingHost(std::shared_ptr<Host> inner, std::shared_ptr<Journal> journal, std::uint64_t netns)
      : inner_(std::move(inner)), journal_(std::move(journal)), netns_(netns) {}

  Result<void> exchange(std::string_view request, const DatagramReader& reader) override {
    const std::size_t call = journal_->open(Question::of(netns_, request));
    Answer answer;
    auto outcome = inner_->exchange(request, [&](std::string_view datagram) {
      answer.parts.emplace_back(datagram);
      return reader(datagram);
    });
    if (!outcome) answer.error = outcome.error();
    journal_->close(call, std::move(answer));
    return outcome;
  }

  void close_idle_sockets() override { inner_->close_idle_sockets(); }

  Result<std::string> answer(const Query& query) override {
    const std::size_t call = journal_->open(Question::of(netns_, query));
    auto result = inner_->answer(query);
    journal_->close(call, result ? Answer{{*result}, {}} : Answer{{}, result.error()});
    return result;
  }

  std::shared_ptr<Host> in_namespace(const Path& path, std::uint64_t inode) override {
    return std::make_shared<RecordingHost>(inner_->in_namespace(path, inode), journal_, inode);
  }

  Time now() override { return inner_->now(); }
  void pause(Duration duration) override { inner_->pause(duration); }

 private:
  std::shared_ptr<Host> inner_;
  std::shared_ptr<Journal> journal_;
  std::uint64_t netns_;
};

Recorder::Recorder(std::shared_ptr<Host> inner)
    : journal_(std::make_shared<Journal>()),
      host_(std::make_shared<RecordingHost>(std::move(inner), journal_, 0)) {}

std::vector<std::pair<Question, Answer>> Recorder::take_calls() { return journal_->take(); }

}  // namespace rdma
