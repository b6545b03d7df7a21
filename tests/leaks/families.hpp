#pragma once

#include "tests/leaks/history.hpp"

namespace rdma::histories {

// Written along with the verdict.
std::vector<Family> basic_families();
std::vector<Family> mixed_families();
// Written without sight of the verdict's code. docs/leak-method.md says which were tuned on.
std::vector<Family> first_blind_families();
std::vector<Family> second_blind_families();

}  // namespace rdma::histories
