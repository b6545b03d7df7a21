#pragma once

#include "exporter/commands/source.hpp"

// Where a command gets the history that one scrape cannot give it.
namespace rdma {

// A scraper that goes on from the state that an exporter has saved.
struct Restored {
  std::unique_ptr<Scraper> scraper;
  Duration age{};
  Duration leak_window{};
  bool has_history = false;  // of findings

  // Empty while the state is as fresh as a running exporter keeps it.
  std::string sentence_on_age() const;
  bool can_hide_a_leak() const { return age > leak_window; }
};

// `config` is that of the scraper, but for its leak window.
Result<Restored> restore_state(const std::shared_ptr<Host>& host, const Options& options,
                               const ScraperConfig& config);

// What a verdict and its time left need.
CollectorSet collectors_for_leaks();

// The error names both causes.
template <typename First, typename Next>
auto or_next(const First& first, const Next& next) {
  return first().or_else([&](const Error& before) {
    return next().map_error([&](Error error) {
      error.message = before.message + "; " + error.message;
      return error;
    });
  });
}

// A user who names only a directory means that one, whatever listens on the usual port.
template <typename FromExporter, typename FromState>
auto from_exporter_or_state(const Options& options, const FromExporter& from_exporter,
                            const FromState& from_state) {
  const bool prefers_state = options.prefers_state && !options.state_directory.empty();
  return prefers_state ? or_next(from_state, from_exporter) : or_next(from_exporter, from_state);
}

}  // namespace rdma
