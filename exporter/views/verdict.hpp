#pragma once

#include "collectors/registry.hpp"
#include "exporter/views/finding_report.hpp"

namespace rdma {

struct Expectations {
  double threshold = 1;  // a fraction of each limit
  std::optional<std::size_t> devices;
  std::optional<std::size_t> active_ports;
  bool are_all_ports_active = false;
};

// What `check` has found. A failure counts for more than something that could not be seen.
struct Verdict {
  std::vector<std::string> failures;
  std::vector<std::string> unknowns;
  std::vector<std::string> warnings;  // they do not change the exit status
  std::vector<std::string> notes;     // the findings that are only information
  std::string summary;                // of what was seen; empty if "OK" would mislead
  Findings findings;

  std::string_view name() const;
  int exit_status() const;
  std::string text(const Terminal& terminal) const;
};

// One that asks about the whole host, and not about some processes or its hardware.
bool is_plain_check(const Expectations& expectations, const Selection& selection);

// A check reads no more than it needs: listing QPs, for one, costs firmware commands.
CollectorSet collectors_to_judge(const Expectations& expectations, const Selection& selection,
                                 const Settings& settings);

Verdict judge(const HostView& view, Findings findings, const Expectations& expectations,
              const Selection& selection);

}  // namespace rdma
