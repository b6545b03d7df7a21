#include "findings/journal/keeper.hpp"

#include <utility>

namespace rdma {
namespace {

constexpr std::size_t kMaxProcesses = 64;
constexpr std::size_t kMaxWarningsOfAScrape = 20;
constexpr std::uint64_t kTrimInterval = 60;
constexpr std::uint64_t kSecondsOfAnIdleSeries = 3600;
constexpr std::uint64_t kSecondsOfOneRun = 120;

bool is_lasting_name(std::string_view name) {
  return name.starts_with('[') || name.ends_with(".service") ||
         (name.find('/') != std::string_view::npos && !name.starts_with("process/"));
}

}  // namespace

Account& JournalKeeper::account_of(const std::string& name, const Owner* owner) {
  const auto [found, is_new] = journal_.accounts.try_emplace(name);
  Account& account = found->second;
  if (is_new) account = {.name = name, .began = journal_.now, .last_seen = journal_.now};
  if (is_new && !name.empty()) account.ended = journal_.now;
  if (owner == nullptr) return account;
  if (account.workload.cgroup.empty()) account.workload = owner->workload();
  if (!account.uid) account.uid = owner->uid;
  if (account.processes.size() < kMaxProcesses &&
      std::ranges::count(account.processes, owner->id.pid, &Account::Process::pid) == 0)
    account.processes.push_back({owner->id.pid, owner->comm});
  return account;
}

// A job, a pod, a service or a module is still the same. A bare comm may be anyone's program.
void JournalKeeper::part_from_earlier_run(const std::string& name, bool holds_objects) {
  const auto found = journal_.accounts.find(name);
  if (found == journal_.accounts.end() || !found->second.ended || is_lasting_name(name)) return;
  // A failed connection can be seen just before its process is, or just after.
  const bool is_just_over = *found->second.ended + kSecondsOfOneRun >= journal_.now;
  if (!is_just_over || (holds_objects && found->second.has_held_objects)) journal_.set_aside(name);
}

void JournalKeeper::write(Account& account, JournalEntry entry) {
  ++revision_;
  if (!account.name.empty() && !entry.device.empty()) account.devices.insert(entry.device);
  if (!account.has_held_objects && account.ended) account.ended = journal_.now;
  account.began = std::min(account.began, entry.time);
  // The scraper logs a failing collector itself.
  const bool is_for_the_log = entry.severity != Severity::info && entry.kind != "collector_failing";
  const std::string warning = is_for_the_log ? entry.text : "";
  const bool is_new = account.add(std::move(entry));
  if (is_new && !warning.empty() && warnings_.size() < kMaxWarningsOfAScrape &&
      std::ranges::count(warnings_, warning) == 0)
    warnings_.push_back(warning);
}

void JournalKeeper::count_failure(const ConnectionFailures& failures) {
  std::array key = {failures.device, failures.workload, failures.peer, failures.reason};
  if (failures_.size() >= kMaxFailureSeries && !failures_.contains(key))
    key[1] = key[2] = "[other]";
  auto& [count, time] = failures_[key];
  count += failures.count;
  time = journal_.now;
}

void JournalKeeper::note(JudgedView& view) {
  const std::uint64_t now = whole_seconds(view.now);
  if (journal_.accounts.empty() && journal_.now == 0) journal_.began = now;
  // Scrapes can end out of order, and the older one then tells nothing new of who is there.
  const bool is_latest = now >= journal_.now;
  const std::uint64_t pause = is_latest ? now - journal_.now : 0;
  journal_.now = std::max(journal_.now, now);
  if (is_latest && view.has_result(collector::kProcess, "")) {
    note_workloads(view);
    note_failed_qps(view);
  }
  if (view.trace) {
    for (const Incident& incident : view.trace->incidents) note_incident(incident);
  }
  if (is_latest && view.is_whole) {
    journal_.is_traced = view.trace && view.trace->has(kPeersFeature);
    note_blind_spots(view, pause);
    note_falls(view);
    note_findings(view);
    count_failed_qps();
  }
  if (is_latest && view.has_result(collector::kProcess, "")) {
    note_kills(view);
    note_ends(view);
  }
  if (journal_.now >= trimmed_ + kTrimInterval) {
    trimmed_ = journal_.now;
    ++revision_;
    journal_.trim();
    std::erase_if(failures_, [&](const auto& one) {
      return one.second.second + kSecondsOfAnIdleSeries < journal_.now;
    });
  }
  for (const auto& [key, total] : failures_)
    view.connection_failures.push_back({key[0], key[1], key[2], key[3], total.first});
  view.warnings_to_log = std::exchange(warnings_, {});
}

}  // namespace rdma
