// The part of JournalKeeper that follows each workload from its start to its end.

#include <fmt/format.h>

#include <utility>

#include "base/figures.hpp"
#include "base/printable.hpp"
#include "findings/journal/keeper.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxPeers = 16;
constexpr std::uint64_t kSecondsJustEnded = 30;

void raise_peak(std::uint64_t& peak, std::optional<double> amount) {
  peak = std::max(peak, static_cast<std::uint64_t>(std::clamp(amount.value_or(0), 0.0, 0x1p63)));
}

// It keeps its entries, its peaks and its latest processes.
void begin_again(Account& account) {
  constexpr std::ptrdiff_t kProcessesKept = 32;
  account.processes.erase(
      account.processes.begin(),
      account.processes.end() - std::min(kProcessesKept, std::ssize(account.processes)));
  account.workload = {};
  account.peers.clear();
  account.has_more_peers = false;
  account.ended.reset();
  account.has_held_objects = true;
  account.still_since.reset();
}

// Whether the journal may lack an entry for it.
bool hides_events(const Fault& fault, const Account& account) {
  constexpr auto kSources = std::to_array<std::string_view>(
      {"hw_counters", "ports", "qp", "mr", "trace", collector::kProcess, collector::kOsLimits});
  return !fault.is_absent_feature() && std::ranges::count(kSources, fault.collector) > 0 &&
         (fault.device.empty() || account.devices.contains(fault.device));
}

bool counts_exhausted_retries(const DeviceView& device) {
  return std::ranges::count(device.counters, Fatality::retries_exceeded, &Counter::fatality) > 0;
}

// Every program that does anything has a PD.
bool sees_owners_on(const std::string& name, const HostView& view) {
  const DeviceView* const device = view.device(name);
  return device != nullptr ? std::ranges::count(device->kinds, kPd.name) > 0 : view.found_devices;
}

}  // namespace

void JournalKeeper::note_holder(const DeviceView& device, const Holder& holder, Time now) {
  Account& account = account_of(printable(holder.owner.workload_name()), &holder.owner);
  account.devices.insert(device.name);
  account.has_more_peers = account.has_more_peers || holder.has_more_connections;
  for (const Connection& connection : holder.connections) {
    const std::string peer = device.name + " " + connection.peer.address;
    if (account.peers.size() < kMaxPeers) account.peers.insert(peer);
    account.has_more_peers = account.has_more_peers || !account.peers.contains(peer);
  }
  if (const auto motion = device.motions.find(holder.owner.id);
      motion != device.motions.end() && motion->second.has_moved)
    account.still_since = std::max(account.still_since.value_or(0),
                                   whole_seconds(now - motion->second.still_for(now)));
}

void JournalKeeper::note_workload(const WorkloadView& workload) {
  part_from_earlier_run(workload.name, true);
  Account& account = account_of(workload.name);
  std::vector<std::string_view> devices;
  for (const auto& [name, own] : workload.devices) {
    if (account.devices.insert(name).second || account.ended) devices.emplace_back(name);
  }
  if (account.ended) begin_again(account);
  if (!devices.empty()) {
    const std::string who = workload.pids.empty()
                                ? workload.name
                                : counted(static_cast<double>(workload.pids.size()), "process");
    write(account,
          {.time = journal_.now,
           .kind = std::string(entry::kStart),
           .text = fmt::format("{} {} {}", who, has_seen_owners_ ? "began to use" : "already used",
                               fmt::join(devices, ", "))});
  }
  account.last_seen = journal_.now;
  raise_peak(account.most_processes, workload.pids.size());
  raise_peak(account.most_qps, workload.amount(kQp.name));
  raise_peak(account.most_mrs, workload.amount(kMr.name));
  raise_peak(account.most_bytes, workload.amount(kMrBytes));
}

void JournalKeeper::note_workloads(const JudgedView& view) {
  for (const WorkloadView& workload : view.workloads) {
    // These stand for many processes, and every device has the last.
    if (workload.name != "[unknown]" && workload.name != "[idle]" && workload.name != "[ib_core]")
      note_workload(workload);
  }
  has_seen_owners_ = true;
  for (const DeviceView& device : view.devices) {
    for (const Holder& holder : device.holders) {
      const OwnerId& id = holder.owner.id;
      if (!id.is_unnamed() && id.module != "ib_core" && holder.holds_objects())
        note_holder(device, holder, view.now);
    }
  }
}

void JournalKeeper::note_blind_spots(const JudgedView& view, std::uint64_t pause) {
  constexpr std::uint64_t kLongPause = 300;
  constexpr std::size_t kMaxUnseen = 8;
  const std::uint64_t lost = view.trace ? view.trace->lost_events : 0;
  const bool has_lost_events = lost > std::exchange(lost_events_, lost);
  for (auto& [name, account] : journal_.accounts) {
    if (name.empty() || account.ended) continue;
    const auto note = [&unseen = account.unseen](bool is_so, std::string_view sentence) {
      if (is_so && unseen.size() < kMaxUnseen) unseen.emplace(sentence);
    };
    note(!journal_.is_traced, kUntraced);
    note(has_lost_events, "Some traced events were lost.");
    note(pause > kLongPause && account.began + pause <= journal_.now,
         "For over five minutes, there was no scrape.");
    for (const Fault& fault : view.faults) {
      if (hides_events(fault, account))
        note(true, fmt::format("The collector {} failed at times{}.", fault.collector,
                               fault.device.empty() ? "" : " on " + fault.device));
    }
    for (const std::string& used : account.devices) {
      const DeviceView* const device = view.device(used);
      if (device != nullptr && account.most_qps > 0 && !counts_exhausted_retries(*device))
        note(true, "No counter of exhausted retries was read on " + used + ".");
    }
  }
}

void JournalKeeper::note_ends(const JudgedView& view) {
  std::set<std::string_view> present;
  for (const WorkloadView& workload : view.workloads) present.insert(workload.name);
  for (auto& [name, account] : journal_.accounts) {
    if (name.empty() || account.ended || present.contains(name) ||
        !std::ranges::all_of(account.devices,
                             [&](const std::string& one) { return sees_owners_on(one, view); }))
      continue;
    account.ended = journal_.now;
    write(account,
          {.time = journal_.now,
           .kind = std::string(entry::kEnd),
           .text = "its last RDMA object had gone",
           .details = {fmt::format("At most it had {}, {} and {} of {}.",
                                   counted(static_cast<double>(account.most_processes), "process"),
                                   counted(static_cast<double>(account.most_qps), "QP"),
                                   counted(static_cast<double>(account.most_mrs), "MR"),
                                   format_bytes(static_cast<double>(account.most_bytes)))}});
  }
}

// A cgroup's count includes those below it, and outlasts them.
void JournalKeeper::note_kills(const JudgedView& view) {
  if (!view.has_result(collector::kOsLimits, "")) return;
  const auto before = std::exchange(kills_, {});
  std::set<std::string> explained;
  for (auto one = view.memory_kills.rbegin(); one != view.memory_kills.rend(); ++one) {
    kills_[one->cgroup] = one->count;
    if (!before.contains(one->cgroup) || one->count <= before.at(one->cgroup) ||
        std::ranges::any_of(explained,
                            [&](const std::string& below) { return is_below(below, one->cgroup); }))
      continue;
    for (auto& [key, account] : journal_.accounts) {
      const std::string& name = account.name;
      const bool has_gone = std::ranges::count(view.workloads, name, &WorkloadView::name) == 0;
      const bool is_own = one->is_of_one_workload && name.find('/') != std::string::npos;
      if (account.ended.value_or(journal_.now) + kSecondsJustEnded < journal_.now || name.empty() ||
          !is_below(account.workload.cgroup, one->cgroup) || !(is_own || has_gone))
        continue;
      const bool is_certain = is_own || (one->is_of_one_workload && name.ends_with(".service"));
      explained.insert(one->cgroup);
      write(account,
            {.time = journal_.now,
             .kind = std::string(is_certain ? entry::kKilled : entry::kKillNearby),
             .severity = is_certain || account.is_troubled() ? Severity::warning : Severity::info,
             .text = is_certain ? "the kernel killed a process of " + name + " for memory"
                                : "the kernel killed some process in or below " + one->cgroup +
                                      " for memory"});
    }
  }
}

}  // namespace rdma
