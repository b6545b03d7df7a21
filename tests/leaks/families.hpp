#pragma once

#include "tests/leaks/history.hpp"

namespace rdma::histories {

// Written along with the verdict.
std::vector<Family> basic_families();
std::vector<Family> mixed_families();
// Written without sight of the verdict's code. docs/leaks.md says which were tuned on.
std::vector<Family> first_blind_families();
std::vector<Family> second_blind_families();
std::vector<Family> third_blind_families();
std::vector<Family> fourth_leaking_families();
std::vector<Family> fourth_healthy_families();

struct FamilySet {
  std::string_view name;
  std::vector<Family> families;
};

inline std::vector<FamilySet> family_sets() {
  return {{"basic", basic_families()},          {"mixed", mixed_families()},
          {"first", first_blind_families()},    {"second", second_blind_families()},
          {"third", third_blind_families()},    {"fourth", fourth_leaking_families()},
          {"fourth", fourth_healthy_families()}};
}

}  // namespace rdma::histories
