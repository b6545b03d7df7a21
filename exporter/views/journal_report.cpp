#include "exporter/views/journal_report.hpp"

#include <fmt/chrono.h>

#include "exporter/views/journal_fields.hpp"

namespace rdma {

template <typename Archive>
void fields(Archive& json, Account::Process& process) {
  json("pid", process.pid);
  json("comm", process.comm);
}

template <typename Archive>
void fields(Archive& json, Account& account) {
  json("workload", account.name);
  for (const auto& [name, part] : kWorkloadFields) json(std::string(name), account.workload.*part);
  json("uid", account.uid);
  json("processes", account.processes);
  json("devices", account.devices);
  json("began_seconds", account.began);
  json("last_seen_seconds", account.last_seen);
  json("ended_seconds", account.ended);
  json("has_held_objects", account.has_held_objects);
  json("still_since_seconds", account.still_since);
  json("entries", account.entries);
  json("unseen", account.unseen);
}

template <typename Archive>
void fields(Archive& json, JournalReport& report) {
  Journal& journal = report.journal;
  json("source", report.source);
  json("boot_time_seconds", report.boot_time);
  json("devices", report.devices);
  json("began_seconds", journal.began);
  json("now_seconds", journal.now);
  json("traced", journal.is_traced);
  std::vector<Account> accounts;
  for (auto& [name, account] : journal.accounts) accounts.push_back(std::move(account));
  json("accounts", accounts);
  journal.accounts.clear();
  for (Account& account : accounts) journal.put(std::move(account));
}

std::string JournalReport::clock(std::uint64_t time) const {
  if (!boot_time) {
    const std::uint64_t since = time - std::min(time, journal.began);
    return fmt::format("+{:02}:{:02}:{:02}", since / 3600, since / 60 % 60, since % 60);
  }
  const auto local = [&](std::uint64_t seconds) {
    return fmt::localtime(
        static_cast<std::time_t>(std::min(*boot_time + static_cast<double>(seconds), 1e11)));
  };
  const std::tm then = local(time);
  return then.tm_yday == local(journal.now).tm_yday ? fmt::format("{:%T}", then)
                                                    : fmt::format("{:%F %T}", then);
}

JournalReport journal_report_of(Journal journal, const HostView& view) {
  JournalReport report{std::string(view.source()), std::move(journal)};
  if (view.unix_time)
    report.boot_time = std::round(*view.unix_time - Seconds(view.now.time_since_epoch()).count());
  std::set<std::string> devices;
  for (const DeviceView& device : view.devices) devices.insert(device.name);
  for (const auto& [name, account] : report.journal.accounts) {
    devices.insert(account.devices.begin(), account.devices.end());
    for (const JournalEntry& entry : account.entries) devices.insert(entry.device);
  }
  devices.erase("");
  report.devices = {devices.begin(), devices.end()};
  return report;
}

std::string journal_json(JournalReport report) { return write_report(std::move(report)); }

Result<JournalReport> parse_journal_json(std::string_view text) {
  return read_report<JournalReport>(text, "a journal");
}

}  // namespace rdma
