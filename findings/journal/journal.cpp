#include "findings/journal/journal.hpp"

#include <fmt/core.h>

namespace rdma {
namespace {

constexpr std::size_t kMaxEntries = 128;
constexpr std::size_t kMaxEntriesOfTheHost = 2048;
constexpr std::ptrdiff_t kEntriesToFold = 8;
constexpr std::uint64_t kSecondsToFold = 600;
constexpr std::ptrdiff_t kMaxEarlierRuns = 8;

}  // namespace

bool Account::add(JournalEntry entry) {
  const auto latest = entries.end() - std::min(kEntriesToFold, std::ssize(entries));
  const auto like = std::find_if(latest, entries.end(), [&](const JournalEntry& one) {
    return one.text == entry.text && one.device == entry.device &&
           entry.time <= one.last_time + kSecondsToFold;
  });
  if (like != entries.end()) {
    like->count += entry.count;
    like->last_time = std::max(like->last_time, entry.last_time);
    like->details = std::move(entry.details);
    return false;
  }
  entries.push_back(std::move(entry));
  if (entries.size() <= (name.empty() ? kMaxEntriesOfTheHost : kMaxEntries)) return true;
  // The oldest of the commonest kind goes, so that a flood does not push out what began it.
  std::map<std::pair<std::string_view, std::string_view>, int> counts;
  for (const JournalEntry& one : entries) ++counts[{one.kind, one.device}];
  entries.erase(std::ranges::max_element(entries, {}, [&](const JournalEntry& one) {
    return counts.at({one.kind, one.device});
  }));
  return true;
}

void Journal::put(Account account) {
  std::string key = account.name;
  if (accounts.contains(key)) key += fmt::format("\n{:020}", account.began);
  accounts[key] = std::move(account);
}

void Journal::set_aside(const std::string& name) {
  put(accounts.at(name));
  accounts.erase(name);
  const auto first = accounts.lower_bound(name + "\n");
  const auto last = accounts.lower_bound(name + "\v");
  if (std::distance(first, last) > kMaxEarlierRuns)
    accounts.erase(std::ranges::min_element(
        first, last, {}, [](const auto& one) { return one.second.is_troubled(); }));
}

std::size_t Account::bytes() const {
  constexpr std::size_t kOfAName = 64;
  std::size_t sum =
      sizeof(Account) + name.size() + workload.cgroup.size() +
      kOfAName * (processes.size() + devices.size() + peers.size() + 2 * unseen.size());
  for (const JournalEntry& one : entries) {
    sum += sizeof one + one.text.size();
    for (const std::string& line : one.details) sum += sizeof(std::string) + line.size();
  }
  return sum;
}

void Journal::trim() {
  const std::uint64_t oldest = now - std::min(now, kSecondsKept);
  began = std::max(began, oldest);
  std::erase_if(accounts, [&](const auto& one) { return one.second.ended.value_or(now) < oldest; });
  struct OfUser {
    std::size_t bytes = 0;
    std::multimap<std::pair<bool, std::uint64_t>, std::string> ended;  // the least needed first
  };
  std::map<std::string, OfUser> users;
  std::size_t total = 0;
  for (auto& [name, account] : accounts) {
    std::erase_if(account.entries, [&](const JournalEntry& one) { return one.last_time < oldest; });
    total += account.bytes();
    if (name.empty()) continue;
    // Of a process that was gone before a scrape, only the cgroup is known.
    OfUser& user = users[account.uid ? std::to_string(*account.uid) : account.workload.cgroup];
    user.bytes += account.bytes();
    user.ended.emplace(std::pair(account.is_troubled(), account.ended.value_or(UINT64_MAX)), name);
  }
  while (total > kMaxBytes && !users.empty()) {
    const auto user =
        std::ranges::max_element(users, {}, [](const auto& one) { return one.second.bytes; });
    const std::string key = user->second.ended.extract(user->second.ended.begin()).mapped();
    const std::size_t bytes = accounts.extract(key).mapped().bytes();
    total -= bytes;
    user->second.bytes -= bytes;
    if (user->second.ended.empty()) users.erase(user);
  }
}

std::string Journal::save() const {
  ArchiveWriter archive;
  archive(began, now, is_traced);
  for (const auto& [name, account] : accounts) archive(account);
  return std::move(archive).take();
}

Result<Journal> Journal::load(std::string_view bytes) {
  Journal journal;
  try {
    ArchiveReader archive(bytes);
    archive(journal.began, journal.now, journal.is_traced);
    while (!archive.is_at_end()) journal.put(archive.next<Account>());
  } catch (const std::invalid_argument& error) {
    return fail(Reason::malformed, error.what());
  }
  return journal;
}

}  // namespace rdma
