#pragma once

#include "collectors/registry.hpp"
#include "exporter/views/selection.hpp"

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
  std::string summary;                // of what was seen

  std::string_view name() const;
  int exit_status() const;
};

// A check reads no more than it needs: listing QPs, for one, costs firmware commands.
CollectorSet collectors_to_judge(const Expectations& expectations, const Selection& selection,
                                 const Settings& settings);

Verdict judge(const HostView& view, const std::vector<LeakView>& leaks,
              const Expectations& expectations, const Selection& selection);

}  // namespace rdma
