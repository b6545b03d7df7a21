#pragma once

#include "collectors/settings.hpp"
#include "model/view.hpp"

namespace rdma {

// A sentence for each device pattern or ceiling that has no effect on this host and looks like a
// mistake. These are no errors, since one set of flags may serve hosts with different devices.
std::vector<std::string> idle_flags(const HostView& view, const Settings& settings);
// The same for the patterns alone, from the names of all devices.
std::vector<std::string> idle_patterns(const std::set<std::string>& names,
                                       const Settings& settings);

}  // namespace rdma
