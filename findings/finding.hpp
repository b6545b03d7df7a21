#pragma once

#include "model/view.hpp"

namespace rdma {

// critical: a job is failing, or soon will. warning: someone should look today. info: it is shown,
// and never alerted.
enum class Severity : std::uint8_t { critical, warning, info };
inline constexpr auto kSeverityNames =
    std::to_array<std::string_view>({"critical", "warning", "info"});
inline std::string_view name_of(Severity severity) {
  return kSeverityNames.at(static_cast<std::size_t>(severity));
}

// What can name a finding's subject. Each is a label of its series and of its alert.
enum class Part : std::uint8_t {
  device,
  port,
  pid,
  comm,
  workload,
  resource,
  limit,
  hpc_job,
  name_space,
  pod,
  cgroup,
  counter,
  netdev,
  verb,
  error,
  cause,
  collector,
  reason,
  feature,
  link_layer,
  driver,
  board_id,
  pci_address
};
inline constexpr auto kPartNames = std::to_array<std::string_view>(
    {"device",  "port",       "pid",       "comm",     "workload",   "resource",
     "limit",   "hpc_job",    "namespace", "pod",      "cgroup",     "counter",
     "netdev",  "verb",       "errno",     "cause",    "collector",  "reason",
     "feature", "link_layer", "driver",    "board_id", "pci_address"});
static_assert(kPartNames.size() == static_cast<std::size_t>(Part::pci_address) + 1);

using About = std::map<Part, std::string>;

// Something that is wrong with the host, or that the exporter cannot see. Its texts can hold a
// user's bytes, so each output must escape them.
struct Finding {
  std::string kind;
  Severity severity = Severity::info;
  About about;
  double value = 1;
  std::string summary;
  std::string evidence;
  std::string fix;
  double since_seconds = 0;      // for how long it has stood
  std::optional<Owner> process;  // the one most concerned, which filters go by
  std::string hides;             // for a blind spot, what is lost
  bool is_advice = false;        // what is lost is an extra, which no finding needs
  // How `doctor` lists it, and its words there if they are not the summary.
  enum class Level : std::uint8_t { ok, note, problem, unlisted } level = Level::note;
  std::string seen;

  bool is_blind_spot() const { return !hides.empty() && !is_advice; }
  // Also a leak or a stopped process that has done no harm yet.
  bool is_trouble() const { return severity != Severity::info || (process && !is_advice); }
  // Empty if it does not apply.
  std::string part(Part which) const { return about.contains(which) ? about.at(which) : ""; }
};
using Findings = std::vector<Finding>;

struct ConnectionFailures {
  std::string device;
  std::string workload;
  std::string peer;
  std::string reason;
  std::uint64_t count = 0;
};

// The result of a scrape.
struct JudgedView : HostView {
  Findings findings;  // the gravest first
  // For the kinds whose alert looks further back than the exporter can, in seconds since the epoch.
  std::map<std::string, double> history_starts;
  std::vector<ConnectionFailures> connection_failures;
  std::vector<std::string> warnings_to_log;  // the journal's new entries of that severity or worse
};

}  // namespace rdma
