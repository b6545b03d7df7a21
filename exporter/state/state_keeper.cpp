#include "exporter/state/state_keeper.hpp"

#include <algorithm>
#include <utility>

#include "exporter/state/side_files.hpp"

namespace rdma {
namespace {

constexpr Duration kLongestSaveInterval = std::chrono::seconds(15);
constexpr Duration kShortestSaveInterval = std::chrono::seconds(1);
// Saving a large model costs more than the scrape that has changed it, so it is saved less often.
// A command takes a state of over two minutes for that of an exporter that has stopped.
constexpr Duration kRestForAnObject = std::chrono::microseconds(500);
constexpr Duration kLongestRest = std::chrono::seconds(90);
constexpr Duration kLastSaveTimeout = std::chrono::seconds(5);

}  // namespace

StateKeeper::StateKeeper(std::string directory, std::shared_ptr<Host> host, Scraper& scraper,
                         Log log)
    : directory_(std::move(directory)),
      host_(std::move(host)),
      model_(scraper.model()),
      judge_(scraper.judge()),
      adapters_(scraper.adapters()),
      log_(std::move(log)),
      lock_(lock_state(directory_)),
      restored_(read_state(directory_, *host_).and_then([&](const SavedState& state) {
        return model_.load(state.model);
      })) {
  const std::string history = read_history(directory_, *host_);
  has_lost_history_ = !history.empty() && !scraper.judge().load(history);
  const std::string journal = read_journal(directory_, *host_);
  has_lost_journal_ = !journal.empty() && !scraper.judge().load_journal(journal);
}

StateKeeper::~StateKeeper() {
  if (!thread_.joinable()) return;
  finish();
  thread_.join();
}

void StateKeeper::start() {
  if (restored_) {
    log_(LogLevel::info, "state restored", {{"file", state_path(directory_)}});
  } else if (restored_.error().reason == Reason::vanished) {
    log_(LogLevel::debug, "no state to restore", {{"reason", restored_.error().message}});
  } else {
    log_(LogLevel::warn, "the saved state is ignored, so ages start at zero",
         {{"error", restored_.error().message}});
    // The same cause often stops the first save too.
    has_logged_a_failure_ = true;
  }
  if (has_lost_history_)
    log_(LogLevel::warn, "the history of findings is damaged, and begins anew",
         {{"directory", directory_}});
  if (has_lost_journal_)
    log_(LogLevel::warn, "the journal is damaged, and begins anew", {{"directory", directory_}});
  thread_ = std::thread(&StateKeeper::keep_saving, this);
}

Result<void> StateKeeper::save_changes(bool is_last) {
  if (!lock_) lock_ = lock_state(directory_);
  if (!lock_) return fail(lock_.error());
  if (!saved_revision_) remove_partial_states(directory_);
  // Only when they have changed, since commands write that file too.
  Result<void> written;
  if (auto timeouts = adapters_.timeouts(host_->now()); timeouts != saved_timeouts_) {
    written = write_timeouts(directory_, *host_, timeouts).map([&] {
      saved_timeouts_ = std::move(timeouts);
    });
  }
  if (const std::uint64_t revision = judge_.revision(); written && revision != saved_history_) {
    written = write_history(directory_, *host_, judge_).map([&] { saved_history_ = revision; });
  }
  if (const std::uint64_t revision = judge_.journal_revision();
      written && revision != saved_journal_) {
    written = write_journal(directory_, *host_, judge_).map([&] { saved_journal_ = revision; });
  }
  const std::uint64_t revision = model_.revision();
  const Time now = host_->now();
  if (!written || revision == saved_revision_ || (now < model_due_at_ && !is_last)) return written;
  const auto objects = static_cast<Duration::rep>(model_.objects());
  return write_state(directory_, *host_, model_).map([&] {
    saved_revision_ = revision;
    model_due_at_ = now + std::min({objects * kRestForAnObject, kLongestRest,
                                    model_.settings().leak_window / 20});
  });
}

void StateKeeper::save_or_log(bool is_last) {
  const auto written = save_changes(is_last);
  if (!std::exchange(has_logged_a_failure_, !written) && !written) {
    log_(LogLevel::warn, "the state cannot be saved, so a restart will reset ages",
         {{"error", written.error().message}});
  }
}

void StateKeeper::keep_saving() {
  const Duration interval =
      std::clamp(model_.settings().leak_window / 20, kShortestSaveInterval, kLongestSaveInterval);
  // The first save is at once, so that a directory that cannot be written is reported at the start.
  for (bool is_last = false; !is_last;) {
    save_or_log(false);
    std::unique_lock lock(mutex_);
    is_last = changed_.wait_for(lock, interval, [this] { return is_finishing_; });
  }
  save_or_log(true);
  const std::lock_guard lock(mutex_);
  has_finished_ = true;
  changed_.notify_all();
}

void StateKeeper::finish() {
  std::unique_lock lock(mutex_);
  is_finishing_ = true;
  changed_.notify_all();
  changed_.wait_for(lock, kLastSaveTimeout, [this] { return has_finished_; });
}

}  // namespace rdma
