#include "findings/judge.hpp"

#include <bit>
#include <cmath>

#include "findings/forecast/forecast.hpp"
#include "findings/leak_words.hpp"

namespace rdma {
namespace {

HistoryKey identity_of(const Finding& finding) {
  HistoryKey key = HistoryKey().with("stands", finding.kind);
  for (const auto& [part, text] : finding.about)
    key = key.with(static_cast<std::uint64_t>(part), text);
  return key;
}

// Within a severity the kinds take turns, so that a flood of one does not hide the others.
void drop_least_grave(Findings& findings, std::size_t most) {
  std::map<std::string, std::size_t> turns;
  std::multimap<std::pair<Severity, std::size_t>, std::size_t> ranked;
  for (std::size_t at = 0; at < findings.size(); ++at) {
    ranked.emplace(std::pair(findings[at].severity, turns[findings[at].kind]++), at);
  }
  const auto first_dropped = std::next(ranked.begin(), static_cast<std::ptrdiff_t>(most));
  const auto dropped = static_cast<double>(findings.size() - most);
  for (auto one = first_dropped; one != ranked.end(); ++one) findings[one->second].kind.clear();
  std::erase_if(findings, [](const Finding& one) { return one.kind.empty(); });
  findings.push_back({.kind = std::string(kDroppedKind),
                      .value = dropped,
                      .summary = fmt::format("{} left out, since there are more than {}.",
                                             counted(dropped, "finding"), most),
                      .evidence = fmt::format("The gravest of them has the severity {}.",
                                              name_of(first_dropped->first.first)),
                      .fix = find_kind(kDroppedKind)->fix,
                      .hides = "the least grave findings"});
}

}  // namespace

JudgedView Judge::judge(HostView view, std::optional<Time> scrape_began) {
  JudgedView judged{std::move(view)};
  Findings& findings = judged.findings;
  const std::lock_guard lock(mutex_);
  ++revision_;
  history_.advance_to(judged.now, scrape_began.value_or(judged.now));
  const std::vector<Pool> pools = watch_pools(judged, history_);
  judged.forecasts = forecast_growth(judged, pools, history_);
  forecast_leaks(judged, pools);
  explain_missing_sites(judged);
  for (const FindingKind& kind : all_finding_kinds()) {
    if (!kind.find || settings_.disabled.contains(kind.name)) continue;
    // What a scrape has left out is no blind spot of the exporter's.
    if (!judged.is_whole && kind.severity == Severity::info) continue;
    const auto own = settings_.thresholds.find(kind.name);
    Inquiry inquiry{kind, judged, history_,
                    own != settings_.thresholds.end() ? own->second : kind.threshold.value};
    kind.find(inquiry);
    std::ranges::move(inquiry.found, std::back_inserter(findings));
    if (!kind.alert.also.empty() && judged.unix_time) {
      judged.history_starts[kind.name] =
          std::floor(*judged.unix_time) - static_cast<double>(history_.now() - history_.began());
    }
  }
  // The history may know devices that have since been excluded.
  std::erase_if(findings, [&](const Finding& one) {
    return wants_device_ && one.about.contains(Part::device) &&
           !wants_device_(one.part(Part::device));
  });
  for (Finding& finding : findings)
    finding.since_seconds = history_.note_standing(identity_of(finding));
  if (judged.is_whole) history_.forget_what_no_longer_stands();
  if (findings.size() > settings_.max_findings) drop_least_grave(findings, settings_.max_findings);
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  keeper_.note(judged);
  return judged;
}

Journal Judge::journal() const {
  const std::lock_guard lock(mutex_);
  return keeper_.journal();
}

std::uint64_t Judge::journal_revision() const {
  const std::lock_guard lock(mutex_);
  return keeper_.revision();
}

Result<void> Judge::load_journal(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  return Journal::load(bytes).map([&](Journal journal) { keeper_.restore(std::move(journal)); });
}

std::uint64_t Judge::revision() const {
  const std::lock_guard lock(mutex_);
  return revision_;
}

std::string Judge::save() const {
  const std::lock_guard lock(mutex_);
  ArchiveWriter archive;
  archive(history_, settings_.disabled);
  for (const auto& [kind, value] : settings_.thresholds)
    archive(kind, std::bit_cast<std::uint64_t>(value));
  return std::move(archive).take();
}

Result<void> Judge::load(std::string_view bytes, bool takes_settings) {
  try {
    ArchiveReader archive(bytes);
    auto loaded = archive.next<History>();
    JudgeSettings merged = settings_;
    for (const std::string& kind : archive.next<std::vector<std::string>>())
      merged.disabled.insert(kind);
    while (!archive.is_at_end()) {
      const auto kind = archive.next<std::string>();
      merged.thresholds.try_emplace(kind, std::bit_cast<double>(archive.next<std::uint64_t>()));
    }
    const std::lock_guard lock(mutex_);
    history_ = std::move(loaded);
    if (takes_settings) settings_ = std::move(merged);
    return {};
  } catch (const std::invalid_argument& error) {
    return fail(Reason::malformed, error.what());
  }
}

}  // namespace rdma
