#pragma once

#include "collectors/objects/table_reading.hpp"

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
  WalkEnd::Unseen unseen = WalkEnd::Unseen::may_be_skipped;
  std::optional<Error> problem;
};

// Reads every object, by dump or by id, whichever is cheaper. Captures hold the answers to exactly
// these requests, so a change to them needs a new format.
Result<WalkOutcome> read_whole_table(const TableReading& reading, WalkHints& hints);
// For a table that asking by id has failed on.
Result<WalkOutcome> dump_whole_table(const TableReading& reading, WalkHints& hints);

}  // namespace rdma
