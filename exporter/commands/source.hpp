#pragma once

#include "exporter/cli/options.hpp"
#include "exporter/state/state_keeper.hpp"
#include "host/player.hpp"
#include "host/trace/tracing_host.hpp"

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
  bool is_traced() const { return tracing_.host != nullptr; }
  const std::vector<TraceFeature>& trace_features() const { return tracing_.features; }
  void stop_tracing() const {
    if (is_traced()) tracing_.stop();
  }
  // Empty for this host.
  std::string replay_notice() const;

  // One complete scrape. For a capture it gives the last pass, after reading all the others, so
  // that ages and counters are right.
  JudgedView latest(Scraper& scraper, const CollectorSet& only = {});

 private:
  void open_this_host(Options& options);

  Tracing tracing_;
  std::optional<Player> player_;
  CaptureHeader header_;
  std::shared_ptr<Host> host_;
};

// It reads only the selected devices.
ScraperConfig command_config(const Options& options);
// For show, check and doctor. It does not log faults, since those commands report them.
Scraper make_command_scraper(const Source& source, const Options& options);

// The log of a command that runs once. Only a service logs which features the host lacks.
Log make_command_log(const Options& options, LogLevel usual);

// Null without a state directory, and for a replay.
std::unique_ptr<StateKeeper> keep_state(const Source& source, Scraper& scraper,
                                        const Options& options, const Log& log);

// Fails if --device names one that the host lacks, or that is excluded.
Result<void> check_devices(const HostView& view, const Selection& selection);

// Those that it keeps if it has them, where it serves or traces.
Capabilities capabilities_needed_by(const Options& options);

// Only an exporter that has traced since they were made knows them, so this asks the running one.
HostView with_untracked_objects(HostView view, const Options& options);

void warn_of_idle_flags(const HostView& view, const Options& options);

}  // namespace rdma
