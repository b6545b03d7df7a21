#pragma once

#include "model/view.hpp"

namespace rdma {

// Failed calls in the words that findings, the terminal, the page and JSON share.
struct FailureWords {
  explicit FailureWords(const FailedCalls& calls);

  std::string deed;  // "could not register 8.0 MiB on mlx5_0", which follows the process
  std::string call;  // "ibv_reg_mr failed with ENOMEM at 2026-01-02 03:04:05 UTC"
  std::string arguments;
  std::string cause;
  std::string outcome;
  std::string fix;

  // All but the deed, under their titles.
  std::vector<std::pair<const char*, std::string>> rows() const;
};

}  // namespace rdma
