#pragma once

#include <fmt/format.h>

#include <functional>

#include "base/figures.hpp"
#include "findings/finding.hpp"
#include "findings/history.hpp"

namespace rdma {

struct FindingKind;

// In phrases, as `doctor` prints them. Its summary is `lead` and `seen` together.
struct BlindSpot {
  Finding::Level level = Finding::Level::note;
  std::string lead;
  std::string seen;
  std::string hides;
  std::string fix;  // empty for that of its kind
};

// One kind's look at one view.
struct Inquiry {
  const FindingKind& kind;
  const JudgedView& view;  // with the findings of the kinds before this one
  History& history;
  double threshold = 0;
  Findings found;

  template <typename... Parts>
  HistoryKey key(const Parts&... parts) const;
  // It gets the kind's severity and fix, which the caller may change.
  Finding& report(About about, double value, std::string summary, std::string evidence);
  Finding& report_blind_spot(About about, BlindSpot spot);
};

// What an operator can change with --finding.threshold.
struct Threshold {
  enum class Unit : std::uint8_t { none, share, count, seconds };

  Unit unit = Unit::none;
  double value = 0;
  std::string meaning;  // such as "errors a minute"
};

// For how long an alert outlasts its finding's series.
enum class Bridge : std::uint8_t {
  none,
  minutes,  // so that one failed read or scrape does not restart its wait
  outage,   // while scrapes fail, for up to half an hour
};

struct AlertRule {
  std::string file;  // in deploy/prometheus/; empty for a kind that has no alert
  std::string wait;  // the rule's `for`
  std::string summary;
  std::string text;  // a template of Prometheus, which the fix follows
  // PromQL for what the host cannot know of itself.
  std::string also;
  Bridge bridge = Bridge::none;
  std::string unless;  // PromQL
};

// All that is known of one kind of finding. From this come its series, its alert, its entry in the
// runbook, and its place in `check`, in `doctor` and on the page.
struct FindingKind {
  std::string name;
  Severity severity = Severity::info;
  std::function<void(Inquiry&)> find;  // null if only Prometheus can find it
  Threshold threshold;
  std::string meaning;  // for the runbook; `code` is in backquotes
  std::string fix;
  std::string commands;
  AlertRule alert;
  std::string topic;  // under which `doctor` lists it
  bool is_leak = false;

  // Such as RdmaPortDown for port_down.
  std::string alert_name() const;
  // Its heading in the runbook.
  std::string title() const { return alert.file.empty() ? name : alert_name(); }
};
using FindingKinds = std::vector<FindingKind>;

// By the names of their files, and within each in its order.
const FindingKinds& all_finding_kinds();
// Takes any letter case, and an alert's name too. Null if there is no such kind.
const FindingKind* find_kind(std::string_view name);

// The labels of an alert about an owner.
About about_owner(const Owner& owner);

// Defined by cmake/finding_kinds.cmake.
std::vector<FindingKinds (*)()> makers_of_kinds();

template <typename... Parts>
HistoryKey Inquiry::key(const Parts&... parts) const {
  return HistoryKey().with(kind.name, parts...);
}

}  // namespace rdma
