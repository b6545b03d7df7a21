#pragma once

#include "model/view.hpp"

namespace rdma {

// Such as "MRs" for mr.
std::string plural_of(const std::string& kind);

void explain_missing_sites(HostView& view);

std::string_view name_of(Acquittal::Rule rule);
// A sentence about an owner's objects of that kind, with the rule's figures.
std::string reason_of(const Acquittal& acquittal, const std::string& kind);

// One verdict in the words that findings, the terminal and the page share.
struct LeakWords {
  explicit LeakWords(const LeakView& view);

  std::string deed;  // "leaks MRs on mlx5_0", which follows the owner's description
  std::string amount;
  std::string rate;
  std::string time_left;
  std::string evidence;
  // The owner's objects by age, the oldest first, each from 0 to 1. A pool is cut off at 1.
  std::vector<double> ages;
  // For each of the largest call sites, a line on its objects and then one for each frame.
  std::vector<std::vector<std::string>> stacks;
};

}  // namespace rdma
