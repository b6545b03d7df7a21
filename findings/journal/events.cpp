// The part of JournalKeeper that records findings, and the events of connections and ports.

#include <utility>

#include "base/addresses.hpp"
#include "base/printable.hpp"
#include "findings/journal/keeper.hpp"
#include "findings/leak_words.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

// Two things that are seen this close together are taken to be one event.
constexpr std::uint64_t kSecondsOfAnEvent = 60;

std::string without_full_stop(std::string sentence) {
  if (sentence.ends_with('.')) sentence.pop_back();
  return sentence;
}

std::vector<std::string> details_of(const Finding& finding, const HostView& view) {
  std::vector<std::string> lines = {finding.evidence};
  const DeviceView* const device = view.device(finding.part(Part::device));
  if (device == nullptr || !finding.process) return lines;
  for (const LeakView& leak : device->leaks) {
    if (leak.owner.id != finding.process->id || leak.kind != finding.part(Part::resource)) continue;
    const LeakWords words(leak);
    lines.push_back("Leaked: " + words.amount + ".");
    if (leak.sites.empty()) continue;
    for (const auto& stack : words.stacks)
      lines.push_back(
          fmt::format("{} {}", stack[0], fmt::join(stack.begin() + 1, stack.end(), " < ")));
  }
  return lines;
}

std::string text_of(const Incident& one) {
  const std::string to_peer = one.peer.empty() ? "" : " to " + one.peer;
  const std::string local = host_of_address(one.local);
  const bool is_bound = local.find_first_not_of("0.:") != std::string::npos;
  switch (one.of) {
    case Incident::Of::connection:
      return fmt::format("a connection of {}{}{} failed: {}", one.owner.description(),
                         is_bound ? " from " + local : "", to_peer, one.reason);
    case Incident::Of::qp:
      return fmt::format("a QP of {}{} on {} {}", one.owner.description(), to_peer, one.device,
                         one.reason);
    case Incident::Of::cq:
      return fmt::format("a CQ of {} on {} {}", one.owner.description(), one.device, one.reason);
    case Incident::Of::port:
      break;
  }
  return fmt::format("{}{} {}", one.device,
                     one.number > 0 ? fmt::format(" port {}", one.number) : "", one.reason);
}

}  // namespace

// The host's account is shared by all that use a device, so what is about one cgroup must not go
// there.
std::string JournalKeeper::account_for(const Finding& finding) const {
  const std::string cgroup = finding.part(Part::cgroup);
  if (cgroup.empty()) return printable(finding.part(Part::workload));
  if (finding.process) return printable(finding.process->workload_name());
  const auto inside = std::ranges::find_if(journal_.accounts, [&](const auto& one) {
    return !one.second.ended && is_below(one.second.workload.cgroup, cgroup);
  });
  return inside != journal_.accounts.end() ? inside->first : "";
}

void JournalKeeper::note_finding(const Finding& finding, const JudgedView& view,
                                 std::map<std::string, Standing>& standing) {
  std::string key = finding.kind;
  for (const auto& [part, text] : finding.about) key += "\n" + text;
  const std::string name = account_for(finding);
  Account& account =
      account_of(name, finding.process && !name.empty() ? &*finding.process : nullptr);
  JournalEntry entry{journal_.now,
                     finding.kind,
                     finding.severity,
                     finding.part(Part::device),
                     {},
                     without_full_stop(finding.summary),
                     details_of(finding, view)};
  const auto before = standing_.find(key);
  const bool is_of_retries = finding.kind == entry::kRetries;
  const bool was_known = before != standing_.end()
                             ? finding.severity >= before->second.entry.severity &&
                                   !(is_of_retries && finding.value > before->second.value)
                             : !has_seen_findings_ && finding.since_seconds > 0;
  if (!was_known && account.ended.value_or(journal_.now) + kSecondsOfAnEvent >= journal_.now) {
    write(account, entry);
    if (is_of_retries) retries_ran_out_[entry.device] = {journal_.now, finding.value};
    if (is_of_retries) blame_only_peer(account, entry.device);
  }
  standing[key] = {name, std::move(entry), finding.value};
}

void JournalKeeper::note_findings(const JudgedView& view) {
  std::map<std::string, Standing> standing;
  for (const Finding& finding : view.findings) {
    if (finding.is_trouble()) note_finding(finding, view, standing);
  }
  for (auto& [key, before] : std::exchange(standing_, std::move(standing))) {
    const auto account = journal_.accounts.find(before.account);
    if (standing_.contains(key) || account == journal_.accounts.end() || account->second.ended)
      continue;
    const auto is_in_the_way = [&device = before.entry.device](const Fault& fault) {
      return !fault.is_absent_feature() && !fault.is_partial && fault.device == device &&
             fault.collector != collector::kLimits;
    };
    if (!before.entry.device.empty() && std::ranges::any_of(view.faults, is_in_the_way)) {
      standing_[key] = std::move(before);
      continue;
    }
    // It keeps its last evidence, such as a leak's sites.
    const JournalEntry& last = before.entry;
    write(account->second, {journal_.now,
                            std::string(entry::kOver),
                            Severity::info,
                            last.device,
                            {},
                            "over: " + last.text,
                            last.details});
  }
  has_seen_findings_ = true;
}

void JournalKeeper::note_incident(const Incident& incident) {
  const bool is_of_port = incident.of == Incident::Of::port;
  const std::string name = is_of_port ? "" : printable(incident.owner.workload_name());
  const std::string peer = host_of_address(incident.peer);
  const bool is_harm =
      !is_of_port || incident.name == entry::kPortFell || incident.name == "device_fatal";
  const auto within_the_journal = [&](Time time) {
    return std::clamp(time > Time() ? whole_seconds(time) : 0, journal_.began, journal_.now);
  };
  if (!is_of_port) part_from_earlier_run(name, false);
  write(account_of(name, is_of_port ? nullptr : &incident.owner),
        {within_the_journal(incident.first),
         incident.of == Incident::Of::connection ? std::string(entry::kConnectionFailed)
                                                 : incident.name,
         is_harm ? Severity::warning : Severity::info,
         incident.device,
         peer,
         text_of(incident),
         {},
         incident.count,
         within_the_journal(incident.last)});
  // The loss of a device here says nothing of the peer.
  if (!peer.empty() && incident.name != "device_removed")
    count_failure({incident.device, name, peer, incident.name, incident.count});
}

// Without tracing, a fall between two scrapes shows only in a counter.
void JournalKeeper::note_falls(const JudgedView& view) {
  if (view.trace && view.trace->has(kPortEventsFeature)) return;
  const auto before = std::exchange(falls_, {});
  for (const DevicePort& one : ports_of(view)) {
    std::optional<double> falls;
    for (const Counter& counter : one.device.counters) {
      if (counter.event == Meaning::link_down && counter.port == one.port.number)
        falls = std::max(falls.value_or(0), counter.value);
    }
    if (!falls) continue;
    const std::string port = fmt::format("{} port {}", one.device.name, one.port.number);
    falls_[port] = *falls;
    if (!before.contains(port) || *falls <= before.at(port) || !one.port.is_active()) continue;
    write(account_of(""), {journal_.now,
                           std::string(entry::kPortFell),
                           Severity::warning,
                           one.device.name,
                           {},
                           port + " went down, and was active again by the next scrape"});
  }
}

void JournalKeeper::note_failed_qps(const JudgedView& view) {
  std::map<QpKey, std::pair<const Owner*, std::uint32_t>> present;
  for (const DeviceView& device : view.devices) {
    for (const Holder& holder : device.holders) {
      for (const Connection& connection : holder.connections) {
        if (!connection.qps.contains(kQpInError) || holder.owner.id.is_unnamed()) continue;
        auto& [owner, count] = present[{printable(holder.owner.workload_name()),
                                        holder.owner.id.pid, device.name, connection.peer.address}];
        owner = &holder.owner;
        count += connection.qps.at(kQpInError);
      }
    }
  }
  for (const auto& [key, seen] : present) {
    const auto& [name, pid, device, peer] = key;
    FailedQps& known = failed_qps_[key];
    const std::uint32_t before = std::exchange(known.count, seen.second);
    if (seen.second <= before) continue;
    known = {seen.second, known.uncounted + seen.second - before, journal_.now};
    // A clean disconnection does the same, so this alone is no warning.
    write(account_of(name, seen.first),
          {journal_.now, std::string(entry::kQpsFailed), Severity::info, device, peer,
           fmt::format("{} of {}{} on {} went to ERR", counted(seen.second - before, "QP"),
                       seen.first->description(), peer.empty() ? "" : " to " + peer, device)});
  }
  std::erase_if(failed_qps_, [&](const auto& one) {
    const DeviceView* const device = view.device(std::get<2>(one.first));
    const bool is_unread = device != nullptr && std::ranges::count(device->kinds, kQp.name) == 0;
    return !present.contains(one.first) && !is_unread &&
           one.second.time + kSecondsOfAnEvent < journal_.now;
  });
}

void JournalKeeper::count_failed_qps() {
  std::erase_if(retries_ran_out_, [&](const auto& one) {
    return one.second.time + kSecondsOfAnEvent < journal_.now;
  });
  std::map<std::string, std::set<std::string>> peers;  // by device
  for (auto& [key, qps] : failed_qps_) {
    if (qps.time + kSecondsOfAnEvent < journal_.now)
      qps.uncounted = 0;
    else
      peers[std::get<2>(key)].insert(std::get<3>(key));
  }
  for (auto& [key, qps] : failed_qps_) {
    const auto& [name, pid, device, peer] = key;
    // With more peers than events, some have only been disconnected, and nothing tells which.
    if (qps.uncounted > 0 && !peer.empty() && retries_ran_out_.contains(device) &&
        static_cast<double>(peers[device].size()) <= retries_ran_out_.at(device).events)
      count_failure(
          {device, name, peer, std::string(entry::kRetries), std::exchange(qps.uncounted, 0)});
  }
}

// A job that dies at once is gone before a scrape sees its QPs in ERR.
void JournalKeeper::blame_only_peer(Account& account, const std::string& device) {
  std::vector<std::string> peers;
  for (const std::string& one : account.peers) {
    if (one.starts_with(device + " ")) peers.push_back(one.substr(device.size() + 1));
  }
  const bool has_failed_qps = std::ranges::any_of(failed_qps_, [&](const auto& one) {
    return std::get<2>(one.first) == device && one.second.time + kSecondsOfAnEvent >= journal_.now;
  });
  if (has_failed_qps || account.last_seen == journal_.now || account.has_more_peers ||
      peers.size() != 1 || peers[0].empty())
    return;
  const auto last = std::ranges::find(account.entries.rbegin(), account.entries.rend(),
                                      entry::kRetries, &JournalEntry::kind);
  if (last == account.entries.rend()) return;
  last->peer = peers[0];
  last->details.push_back(fmt::format("Its only peer on {} was {}.", device, peers[0]));
  count_failure({device, account.name, peers[0], std::string(entry::kRetries), 1});
}

}  // namespace rdma
