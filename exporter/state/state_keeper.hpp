#pragma once

#include <condition_variable>
#include <thread>

#include "exporter/log.hpp"
#include "exporter/scrape/scraper.hpp"
#include "exporter/state/state_file.hpp"

namespace rdma {

// Restores what a scraper remembers, and then saves it on a thread of its own, so that no scrape
// waits for a disk. A failure costs only the memory, and is logged once. While another process
// keeps its state in the directory, this one only reads it.
class StateKeeper {
 public:
  // Make it before the first scrape.
  StateKeeper(std::string directory, std::shared_ptr<Host> host, Scraper& scraper, Log log);
  StateKeeper(const StateKeeper&) = delete;
  StateKeeper& operator=(const StateKeeper&) = delete;
  ~StateKeeper();

  // Logs what became of the saved state, and begins to save.
  void start();
  // Saves for the last time. It waits a few seconds at most, since the disk may be stuck.
  void finish();

 private:
  void keep_saving();
  Result<void> save_changes(bool is_last);
  void save_or_log(bool is_last);

  const std::string directory_;
  const std::shared_ptr<Host> host_;
  Model& model_;
  const Judge& judge_;
  const AdapterGuards& adapters_;
  const Log log_;
  Result<Descriptor> lock_;  // taken before the state is read
  const Result<void> restored_;
  std::optional<std::uint64_t> saved_revision_;
  Time model_due_at_ = Time::min();
  std::uint64_t saved_history_ = 0;
  AdapterGuards::Timeouts saved_timeouts_;
  std::uint64_t saved_journal_ = 0;
  bool has_lost_journal_ = false;
  bool has_lost_history_ = false;
  bool has_logged_a_failure_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_finishing_ = false;
  bool has_finished_ = false;
  std::thread thread_;
};

}  // namespace rdma
