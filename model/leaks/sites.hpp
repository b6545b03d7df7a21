#pragma once

#include <map>

#include "model/leaks/judge.hpp"
#include "model/trace/site.hpp"

namespace rdma {

struct LeakSite {
  SiteRef site;
  double objects = 0;  // its part of the leaked ones
};

// An owner's living objects by where they were created, and then by age in seconds. Those of an
// unknown site are under null.
using ObjectsBySite = std::map<SiteRef, std::map<double, double>>;

// The sites that keep supplying the leak, with the largest first. A pool, a set-up that has
// flattened and a cache are none of them, however many objects they hold.
std::vector<LeakSite> sites_of_leak(const Leak& leak, const ObjectsBySite& objects);

}  // namespace rdma
