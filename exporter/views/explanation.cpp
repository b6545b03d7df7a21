#include "exporter/views/explanation.hpp"

#include "exporter/views/journal_fields.hpp"
#include "findings/kind.hpp"

namespace rdma {
namespace {

// What happened longer than this before a workload's end is not offered as its last trouble.
constexpr std::uint64_t kSecondsBeforeTheEnd = 600;
constexpr std::uint64_t kLongestUsualScrape = 60;

std::string title_of(const Account& account) {
  const std::size_t slash = account.name.find('/');
  return slash == std::string::npos
             ? account.name
             : account.name.substr(0, slash) + " " + account.name.substr(slash + 1);
}

bool is_selected(const Account& account, const Selection& selection) {
  const auto details = std::make_shared<const ProcessDetails>(ProcessDetails{account.workload});
  const auto matches = [&](const Account::Process& one) {
    return selection.matches(Owner{.id = {OwnerId::Kind::process, one.pid},
                                   .comm = one.comm,
                                   .uid = account.uid,
                                   .details = details});
  };
  return std::ranges::any_of(account.processes, matches) &&
         (selection.devices.empty() || std::ranges::any_of(account.devices, [&](auto& one) {
            return selection.matches_device(one);
          }));
}

// A port's fall and its return become one entry.
void join_falls(std::vector<JournalEntry>& entries) {
  for (auto fall = entries.begin(); fall != entries.end(); ++fall) {
    const std::size_t words = fall->text.rfind(" went down");
    if (fall->kind != entry::kPortFell || fall->count > 1 || words == std::string::npos) continue;
    const std::string port = fall->text.substr(0, words);
    const auto back =
        std::ranges::find(fall + 1, entries.end(), port + " became active", &JournalEntry::text);
    if (back == entries.end() || back->count > 1) continue;
    fall->text =
        port + " was down for " + format_duration(static_cast<double>(back->time - fall->time));
    entries.erase(back);
  }
}

void put_in_order(std::vector<JournalEntry>& entries) {
  // An end is noticed only after whatever else the same scrape has seen.
  std::ranges::stable_sort(entries, {}, [](const JournalEntry& one) {
    return std::pair(one.time, one.kind == entry::kEnd);
  });
  join_falls(entries);
}

std::string how_long_before(std::uint64_t time, std::optional<std::uint64_t> end,
                            const JournalReport& report) {
  if (!end) return "at " + report.clock(time);
  return time < *end ? format_duration(static_cast<double>(*end - time)) + " before"
                     : "at about that time";
}

// It tells what came before the end. Only a kill for memory is known to be a cause.
class Summary {
 public:
  Summary(const Account& account, const std::vector<JournalEntry>& entries,
          const JournalReport& report)
      : account_(account),
        entries_(entries),
        report_(report),
        end_(account.has_held_objects ? account.ended : std::nullopt) {}

  std::string text() const {
    const std::string trouble = killed() + connections() + fallen_port();
    return opening() + (trouble.empty() ? other_trouble() : trouble) + stillness();
  }

 private:
  const JournalEntry* last(const std::function<bool(const JournalEntry&)>& is_meant) const {
    const std::uint64_t end = account_.ended.value_or(report_.journal.now);
    const auto found =
        std::find_if(entries_.rbegin(), entries_.rend(), [&](const JournalEntry& one) {
          return one.last_time + kSecondsBeforeTheEnd >= end && is_meant(one);
        });
    return found != entries_.rend() ? &*found : nullptr;
  }
  const JournalEntry* last(std::string_view kind) const {
    return last([&](const JournalEntry& one) { return one.kind == kind; });
  }
  std::string when(const JournalEntry& entry) const {
    return how_long_before(entry.last_time, end_, report_);
  }

  std::string opening() const {
    const std::string title = title_of(account_);
    if (!account_.has_held_objects) return title + " was not seen to hold any RDMA object.";
    if (!end_)
      return fmt::format("{} is running, and has used RDMA since {}.", title,
                         report_.clock(account_.began));
    return *end_ > account_.last_seen + kLongestUsualScrape
               ? fmt::format("{} ended between {} and {}.", title,
                             report_.clock(account_.last_seen), report_.clock(*end_))
               : fmt::format("{} had ended by {}.", title, report_.clock(*end_));
  }

  std::string killed() const {
    const JournalEntry* const leak =
        last([](const JournalEntry& one) { return one.text.find(" leaks ") != std::string::npos; });
    if (last(entry::kKilled) == nullptr) return {};
    return std::string(" The kernel killed a process of it for memory") +
           (leak != nullptr ? ", after it had leaked." : ".");
  }

  std::string connections() const {
    const JournalEntry* const failed = last(entry::kConnectionFailed);
    const JournalEntry* const retries = last(entry::kRetries);
    if (failed != nullptr && (retries == nullptr || failed->last_time >= retries->last_time)) {
      return fmt::format(
          " Its connection to {} failed {}{}.", failed->peer, when(*failed),
          failed->text.substr(std::min(failed->text.rfind(": "), failed->text.size())));
    }
    if (retries == nullptr) return {};
    const JournalEntry* const qps = last([&](const JournalEntry& one) {
      return one.kind == entry::kQpsFailed && one.device == retries->device && !one.peer.empty() &&
             one.last_time + kLongestUsualScrape >= retries->time &&
             one.time <= retries->last_time + kLongestUsualScrape;
    });
    if (qps != nullptr)
      return fmt::format(" Its connections to {} had failed {}, when {} ran out of retries.",
                         qps->peer, when(*qps), qps->device);
    return fmt::format(
        " {} ran out of retries {}{}.", retries->device, when(*retries),
        retries->peer.empty() ? "" : ", and the job's only peer there was " + retries->peer);
  }

  std::string fallen_port() const {
    const JournalEntry* const fall = last([](const JournalEntry& one) {
      return one.kind == entry::kPortFell || one.kind == "port_down";
    });
    return fall != nullptr ? fmt::format(" A port of {} went down {}.", fall->device, when(*fall))
                           : "";
  }

  std::string other_trouble() const {
    const JournalEntry* const trouble = last([](const JournalEntry& one) {
      return one.severity != Severity::info || find_kind(one.kind) != nullptr;
    });
    if (trouble != nullptr)
      return fmt::format(" The last trouble was {}: {}.", when(*trouble), trouble->text);
    const bool has_any = std::ranges::any_of(
        entries_, [](const JournalEntry& one) { return one.severity != Severity::info; });
    const bool has_blind_spot = std::ranges::any_of(
        account_.unseen, [](const std::string& one) { return one != kUntraced; });
    return fmt::format(" No trouble was seen{}{}.", has_any ? " in its last ten minutes" : "",
                       has_blind_spot ? ", but some could not have been" : "");
  }

  std::string stillness() const {
    if (!end_ || account_.still_since.value_or(account_.last_seen) + kLongestUsualScrape >=
                     account_.last_seen)
      return {};
    return " Its QPs had not moved since " + report_.clock(*account_.still_since) + ".";
  }

  const Account& account_;
  const std::vector<JournalEntry>& entries_;
  const JournalReport& report_;
  const std::optional<std::uint64_t> end_;
};

std::vector<std::string> unseen_by(const JournalReport& report, const Account& account) {
  std::vector<std::string> sentences;
  if (account.began <= report.journal.began)
    sentences.push_back("The journal begins at " + report.clock(report.journal.began) + ".");
  std::ranges::remove_copy(account.unseen, std::back_inserter(sentences), kUntraced);
  if (account.has_held_objects ? account.unseen.contains(std::string(kUntraced))
                               : !report.journal.is_traced)
    sentences.emplace_back(kUntraced);
  return sentences;
}

Explanation explain_workload(const Account& account, const JournalReport& report) {
  Explanation made{
      account.name, {}, account.is_troubled(), account.entries, unseen_by(report, account)};
  if (const auto host = report.journal.accounts.find(""); host != report.journal.accounts.end()) {
    std::ranges::copy_if(
        host->second.entries, std::back_inserter(made.entries), [&](const JournalEntry& one) {
          const bool is_meanwhile =
              one.last_time >= account.began && one.time <= account.ended.value_or(one.time);
          made.is_troubled =
              made.is_troubled || (is_meanwhile && account.devices.contains(one.device) &&
                                   one.severity != Severity::info);
          return is_meanwhile && account.devices.contains(one.device);
        });
  }
  put_in_order(made.entries);
  made.summary = Summary(account, made.entries, report).text();
  return made;
}

Explanation explain_devices(const JournalReport& report, const Selection& selection) {
  Explanation made{.unseen = unseen_by(report, {})};
  for (const auto& [name, account] : report.journal.accounts) {
    const bool uses_one = std::ranges::any_of(
        account.devices, [&](auto& one) { return selection.matches_device(one); });
    for (JournalEntry one : account.entries) {
      if (!selection.devices.empty() &&
          !(one.device.empty() ? uses_one : selection.matches_device(one.device)))
        continue;
      if (one.kind == entry::kStart || one.kind == entry::kEnd)
        one.text = title_of(account) + ": " + one.text;
      made.entries.push_back(std::move(one));
    }
  }
  put_in_order(made.entries);
  return made;
}

}  // namespace

std::vector<Explanation> explanations_of(const JournalReport& report, const Selection& selection,
                                         std::optional<Duration> since) {
  const Journal& journal = report.journal;
  const std::uint64_t oldest =
      journal.now - std::min(journal.now, since ? whole_seconds(Time(*since)) : journal.now);
  std::vector<Explanation> all;
  std::multimap<std::uint64_t, const Account*> chosen;
  for (const auto& [name, account] : journal.accounts) {
    if (selection.names_processes() && is_selected(account, selection) &&
        (account.ended.value_or(oldest) >= oldest ||
         (!account.entries.empty() && account.entries.back().last_time >= oldest)))
      chosen.emplace(account.began, &account);
  }
  for (const auto& [began, account] : chosen) all.push_back(explain_workload(*account, report));
  if (!selection.names_processes()) all.push_back(explain_devices(report, selection));
  for (Explanation& one : all)
    std::erase_if(one.entries, [&](const JournalEntry& entry) { return entry.last_time < oldest; });
  if (selection.names_processes()) return all;
  const auto warnings = std::ranges::count_if(
      all[0].entries, [](const JournalEntry& one) { return one.severity != Severity::info; });
  all[0].is_troubled = warnings > 0;
  all[0].summary = fmt::format(
      "Since {}, the journal has {} about {}.", report.clock(std::max(oldest, journal.began)),
      counted(static_cast<double>(warnings), "warning"),
      selection.devices.empty() ? "this host"
                                : fmt::format("{}", fmt::join(selection.devices, ", ")));
  return all;
}

std::vector<Explanation> recent_troubles(const JournalReport& report, std::size_t most) {
  std::multimap<std::uint64_t, const Account*, std::greater<>> latest_first;
  for (const auto& [name, account] : report.journal.accounts) {
    if (account.ended && account.is_troubled()) latest_first.emplace(*account.ended, &account);
  }
  std::vector<Explanation> all;
  for (const auto& [ended, account] : latest_first) {
    if (all.size() < most) all.push_back(explain_workload(*account, report));
  }
  return all;
}

std::string sentence_on_coverage(const JournalReport& report) {
  constexpr std::size_t kMostNamed = 20;
  std::multimap<std::uint64_t, std::string_view, std::greater<>> latest_first;
  for (const auto& [name, account] : report.journal.accounts) {
    if (!name.empty() && name == account.name) latest_first.emplace(account.last_seen, name);
  }
  std::vector<std::string_view> names;
  for (const auto& [seen, name] : latest_first) {
    if (names.size() < kMostNamed) names.push_back(name);
  }
  const std::size_t more = latest_first.size() - names.size();
  return fmt::format("The journal has no such workload. It covers {} to {}, and knows {}{}{}.",
                     report.clock(report.journal.began), report.clock(report.journal.now),
                     names.empty() ? "none" : "", fmt::join(names, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string line_of(const JournalEntry& entry, const JournalReport& report) {
  return entry.count > 1 ? fmt::format("{} ({} times, until {})", entry.text, entry.count,
                                       report.clock(entry.last_time))
                         : entry.text;
}

std::string render_explanations(const std::vector<Explanation>& all, const JournalReport& report,
                                const Terminal& terminal) {
  std::string out;
  for (const Explanation& one : all) {
    out += (out.empty() ? "" : "\n") +
           terminal.painted(TerminalText(one.summary).text,
                            one.is_troubled ? Tone::bad : Tone::plain) +
           "\n";
    for (const JournalEntry& entry : one.entries) {
      const std::string clock = report.clock(entry.time);
      out += fmt::format("  {}  {}\n", terminal.painted(clock, Tone::faint),
                         TerminalText(line_of(entry, report)).text);
      for (const std::string& line : entry.details)
        out += fmt::format("{:{}}{}\n", "", clock.size() + 6,
                           terminal.painted(TerminalText(line).text, Tone::faint));
    }
    for (const std::string& sentence : one.unseen)
      out += terminal.painted(sentence, Tone::faint) + "\n";
  }
  return out;
}

template <typename Archive>
void fields(Archive& json, Explanation& one) {
  json("workload", one.workload);
  json("summary", one.summary);
  json("troubled", one.is_troubled);
  json("entries", one.entries);
  json("unseen", one.unseen);
}

std::string explanations_json(const std::vector<Explanation>& all, const JournalReport& report) {
  Json document = Json::object();
  JsonWriter json(document);
  json("source", report.source);
  json("boot_time_seconds", report.boot_time);
  json("explanations", all);
  return document.dump() + "\n";
}

}  // namespace rdma
