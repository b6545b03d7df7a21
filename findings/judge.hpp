#pragma once

#include <mutex>

#include "findings/journal/keeper.hpp"
#include "findings/kind.hpp"

namespace rdma {

struct JudgeSettings {
  std::map<std::string, double> thresholds;  // by kind
  std::set<std::string> disabled;
  std::size_t max_findings = 1000;
};

// The one place that says what is wrong with a host. Thread-safe.
class Judge {
 public:
  using DeviceFilter = std::function<bool(std::string_view)>;

  explicit Judge(JudgeSettings settings = {}, DeviceFilter wants_device = nullptr)
      : settings_(std::move(settings)), wants_device_(std::move(wants_device)) {}

  JudgedView judge(HostView view, std::optional<Time> scrape_began = {});

  // Changes when there is something new to save.
  std::uint64_t revision() const;
  std::string save() const;
  // Call before anything else. On failure the history stays empty. A command also takes the
  // settings of the server that has saved it, so that the two agree.
  Result<void> load(std::string_view bytes, bool takes_settings = false);

  Journal journal() const;
  std::uint64_t journal_revision() const;
  // Call before the first view. On failure the journal stays empty.
  Result<void> load_journal(std::string_view bytes);

 private:
  JudgeSettings settings_;
  const DeviceFilter wants_device_;
  mutable std::mutex mutex_;
  History history_;
  JournalKeeper keeper_;
  std::uint64_t revision_ = 0;
};

// The kind that says how many the cap has dropped.
inline constexpr std::string_view kDroppedKind = "findings_dropped";

}  // namespace rdma
