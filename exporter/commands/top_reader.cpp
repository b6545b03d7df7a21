#include "exporter/commands/top_reader.hpp"

#include <utility>

#include "exporter/commands/leak_source.hpp"
#include "exporter/http/client.hpp"
#include "exporter/views/idle_flags.hpp"
#include "exporter/views/untracked_json.hpp"

namespace rdma {
namespace {

CollectorSet collectors_of_ports() {
  return {find_collector(collector::kPorts), find_collector(collector::kPortCounters),
          find_collector(collector::kHwCounters), find_collector(collector::kNetdev)};
}

// The driver's counters tell that QPs are quiet, which spares a firmware command for each.
CollectorSet collectors_of_workloads() {
  CollectorSet collectors = {find_collector(collector::kSummary),
                             find_collector(collector::kHwCounters),
                             find_collector(collector::kProcess), find_collector(kUntracked)};
  for (const nldev::Table* table : nldev::kTables) collectors.insert(find_collector(table->name));
  return collectors;
}

}  // namespace

TopReader::TopReader(Source& source, const Options& options, bool is_patient)
    : source_(source),
      options_(options),
      is_patient_(is_patient || source.player() != nullptr),
      scraper_(make_command_scraper(source, options)),
      sampler_(options.selection) {}

Result<topview::Sample> TopReader::read() {
  // The counters have a scrape of their own, so that a slow table does not blur their time.
  const HostView counters =
      scraper_.scrape({.only = collectors_of_ports(), .outwaits_slow_runs = is_patient_});
  const Time now = source_.host()->now();
  // A device that goes later is no mistake of the user's.
  if (std::exchange(is_first_, false)) {
    if (const auto known = check_devices(counters, options_.selection); !known) {
      return fail(known.error());
    }
  }
  HostView objects =
      scraper_.scrape({.only = collectors_of_workloads(), .outwaits_slow_runs = is_patient_});
  add_untracked(objects);
  topview::Sample sample = sampler_.add(counters, now, objects, known_leaks(objects));
  for (std::string& warning : idle_flags(counters, options_.scraper.settings)) {
    sample.gaps.push_back(std::move(warning));
  }
  return sample;
}

void TopReader::ask_for_leaks() {
  // A new source each time, since one that has loaded a state never reads it again.
  LeakSource history(source_.host(), options_, LeakSource::Effort::standing_verdicts);
  auto report = history.report();
  auto untracked = ask_exporter(options_.listen_addresses.at(0), kUntrackedPath);
  const std::lock_guard lock(mutex_);
  asked_untracked_ = std::move(untracked).value_or("");
  asked_leaks_.reset();
  if (report && report->source == "live") asked_leaks_ = std::move(*report);
}

void TopReader::add_untracked(HostView& objects) {
  const std::lock_guard lock(mutex_);
  if (!asked_untracked_.empty()) add_untracked_from(asked_untracked_, objects);
}

// This command's own history serves where no other has anything to say.
LeakReport TopReader::known_leaks(const HostView& objects) {
  const std::lock_guard lock(mutex_);
  if (asked_leaks_ && (asked_leaks_->has_enough_history() || !asked_leaks_->leaks.empty())) {
    return *asked_leaks_;
  }
  return leak_report_of(objects);
}

}  // namespace rdma
