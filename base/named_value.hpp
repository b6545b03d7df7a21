#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rdma {

struct NamedValue {
  std::string name;
  std::uint64_t value = 0;
};
using NamedValues = std::vector<NamedValue>;

}  // namespace rdma
