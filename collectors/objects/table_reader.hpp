#pragma once

#include "collectors/collector.hpp"
#include "netlink/resources.hpp"

namespace rdma {

// What one walk of a table passes on to the next.
struct WalkHints {
  // How many more walks may miss a few objects of a changing table. The first may miss none.
  std::uint64_t short_walks_left = 0;
  // The highest id that the kernel gives only in a dump, and not when asked for it.
  std::optional<std::uint32_t> last_unaskable;
  bool has_walked = false;
};

struct WalkOutcome {
  bool skipped_nothing = false;
  std::optional<Error> problem;
};

// Hands an object to the walk. False if the walk had seen it already.
using ObjectTaker = std::function<bool(const nldev::Resource&, Time now)>;

// Reads one table of a device, by dump or by id, whichever is cheaper. docs/performance.md explains
// the method.
Result<WalkOutcome> read_table(const Context& context, const nldev::Table& table,
                               ObjectStore::Walk& walk, WalkHints& hints, const ObjectTaker& take);

}  // namespace rdma
