#pragma once

#include <vector>

#include "model/owner.hpp"

namespace rdma {

// Where a table's objects lie, as of its last finished walk. It tells the next walk where to look.
struct IdLayout {
  // Objects that have the same owner, traits and call site.
  struct Span {
    std::uint32_t lowest_id = 0;
    std::uint32_t highest_id = 0;
    std::uint64_t objects = 0;
  };

  std::vector<Span> spans;
  std::vector<OwnerId> processes;
  bool has_objects_without_port = false;
};

}  // namespace rdma
