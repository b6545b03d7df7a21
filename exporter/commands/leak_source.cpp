#include "exporter/commands/leak_source.hpp"

#include "exporter/commands/saved_state.hpp"
#include "exporter/http/client.hpp"
#include "exporter/views/leak_json.hpp"

namespace rdma {
namespace {

bool has_hidden_processes(const HostView& view) {
  return std::ranges::any_of(view.ranked_holders(), [](const Holder* holder) {
    return holder->owner.id.is_process() && !holder->owner.id.start_ticks;
  });
}

}  // namespace

Result<LeakReport> LeakSource::report() {
  if (scraper_) {
    return leak_report_of(
        scraper_->scrape({.only = collectors_for_leaks(), .outwaits_slow_runs = true}),
        options_.selection.pids);
  }
  return from_exporter_or_state(
      options_, [this] { return from_exporter(); }, [this] { return from_state(); });
}

Result<LeakReport> LeakSource::from_exporter() {
  std::string path(kLeaksPath);
  for (const std::uint32_t pid : options_.selection.pids)
    path += (path == kLeaksPath ? "?pid=" : "&pid=") + std::to_string(pid);
  auto report = ask_exporter(options_.listen_addresses.at(0), path).and_then(parse_leaks_json);
  if (report) report->keep_devices(options_.scraper.settings.wants_device);
  return report;
}

void LeakSource::watch_without_history() {
  scraper_ = std::make_unique<Scraper>(host_, options_.scraper,
                                       make_command_log(options_, LogLevel::error));
}

Result<LeakReport> LeakSource::from_state() {
  auto restored = restore_state(host_, options_, options_.scraper);
  if (!restored) return fail(restored.error());
  scraper_ = std::move(restored->scraper);
  CollectorSet only = collectors_for_leaks();
  const std::set<std::string> kinds = scraper_->model().leaking_kinds();
  std::erase_if(only, [&](const CollectorSpec* spec) {
    return effort_ == Effort::standing_verdicts && spec->finds_owners() &&
           !kinds.contains(std::string(spec->name));
  });
  LeakReport report{"live", Seconds(restored->leak_window).count()};
  if (effort_ == Effort::all_tables || !kinds.empty()) {
    const HostView view = scraper_->scrape({.only = only, .outwaits_slow_runs = true});
    report = leak_report_of(view, options_.selection.pids);
    if (has_hidden_processes(view)) {
      report.gaps.push_back(
          {"", "/proc hides some owners, so their saved history cannot be used; run this as root"});
    }
  }
  if (const std::string age = restored->sentence_on_age(); !age.empty())
    report.gaps.push_back({"", age, restored->can_hide_a_leak()});
  return report;
}

}  // namespace rdma
