#pragma once

#include "collectors/objects/birth_probe.hpp"
#include "collectors/objects/sweep.hpp"
#include "collectors/objects/table_reader.hpp"
#include "collectors/objects/witnesses.hpp"

namespace rdma {

// Reads one table in walk after walk. Of a large one it reads only what has changed, and a slice of
// the rest. docs/performance.md explains the method and what may be stale.
class ChangeReader {
 public:
  // `traced` are the ids that tracing has seen handed out since the last walk.
  Result<WalkOutcome> read(const TableReading& reading, const Ids& traced);
  // Call it once the walk has been finished. Otherwise the next one reads the whole table.
  void note_finished(const TableReading& reading);
  bool will_read_by_change() const { return is_in_step_; }

 private:
  class Attempt;

  bool is_dump_due(const TableReading& reading) const;

  WalkHints hints_;
  Frontier frontier_;
  Sweep sweep_;
  Witnesses witnesses_;
  Time read_whole_at_;
  bool is_in_step_ = false;  // the ledger holds a finished walk of the large table
  bool has_read_large_table_ = false;
};

}  // namespace rdma
