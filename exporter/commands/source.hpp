#pragma once

#include "exporter/cli/options.hpp"
#include "exporter/state/state_keeper.hpp"
#include "host/player.hpp"

namespace rdma {

// What a command reads: this host, or with --replay a capture of some host.
class Source {
 public:
  // Adapts the options to a capture. Ends the process if that cannot be read. With --trace it
  // attaches the programs and drops capabilities, so make it before any thread starts.
  explicit Source(Options& options);

  const std::shared_ptr<Host>& host() const { return host_; }
  // Both are null for this host.
  Player* player() { return player_ ? &*player_ : nullptr; }
  const CaptureHeader* header() const { return player_ ? &header_ : nullptr; }
  // Whether this process has tried to trace this host, and how far it got.
  bool is_traced() const { return !features_.empty(); }
  const std::vector<TraceFeature>& trace_features() const { return features_; }
  // Empty for this host.
  std::string replay_notice() const;

  // One complete scrape. For a capture it gives the last pass, after reading all the others, so
  // that ages and counters are right.
  HostView latest(Scraper& scraper, const CollectorSet& only = {});

 private:
  void trace_this_host(Options& options);

  std::vector<TraceFeature> features_;
  std::optional<Player> player_;
  CaptureHeader header_;
  std::shared_ptr<Host> host_;
};

// For show, check and doctor. It reads only the selected devices, and does not log faults, since
// those commands report them.
Scraper make_command_scraper(const Source& source, const Options& options);

// The log of a command that runs once. Only a service logs which features the host lacks.
Log make_command_log(const Options& options, LogLevel usual);

// Null without a state directory, and for a replay.
std::unique_ptr<StateKeeper> keep_state(const Source& source, Scraper& scraper,
                                        const Options& options, const Log& log);

// Fails if --device names one that the host lacks, or that is excluded.
Result<void> check_devices(const HostView& view, const Selection& selection);

void warn_of_idle_flags(const HostView& view, const Options& options);

}  // namespace rdma
