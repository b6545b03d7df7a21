#pragma once

#include <mutex>

#include "exporter/commands/source.hpp"
#include "exporter/views/top/sample.hpp"

namespace rdma {

// Takes the samples of `top` from the host or a capture.
class TopReader {
 public:
  // A patient reader waits for slow collectors. Otherwise they go on in the background.
  TopReader(Source& source, const Options& options, bool is_patient);

  // Fails if --device names no device.
  Result<topview::Sample> read();
  // Takes the verdicts of the running exporter or its state, and its untracked objects, for the
  // samples from now on. It may be called on another thread.
  void ask_for_leaks();

 private:
  void add_untracked(HostView& objects);
  LeakReport known_leaks(const HostView& objects);

  Source& source_;
  const Options& options_;
  const bool is_patient_;
  Scraper scraper_;
  topview::Sampler sampler_;
  bool is_first_ = true;

  std::mutex mutex_;
  std::optional<LeakReport> asked_leaks_;
  std::string asked_untracked_;
};

}  // namespace rdma
