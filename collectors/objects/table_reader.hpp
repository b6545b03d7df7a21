#pragma once

#include "collectors/objects/birth_probe.hpp"
#include "collectors/objects/qp_policy.hpp"
#include "collectors/objects/sweep.hpp"
#include "collectors/objects/table_dump.hpp"

namespace rdma {

struct WalkOutcome {
  WalkEnd::Unseen unseen = WalkEnd::Unseen::may_be_skipped;
  std::optional<Error> problem;
};

// Reads one table in walk after walk, and chooses each time between a dump and asking by id.
// docs/architecture.md explains the method, and docs/performance.md what may be stale.
class TableReader {
 public:
  // `ids` are asked for in any case, such as those that tracing has seen handed out.
  Result<WalkOutcome> read(const TableReading& reading, const Ids& ids);
  // Call it once the walk has been finished. Otherwise the next one reads the whole table.
  void note_finished() { is_in_step_ = can_read_by_change_; }
  bool will_be_cheap() const { return is_in_step_ && was_large_; }

 private:
  bool read_changes(const TableReading& reading, const Ids& ids, QpChange change);
  Result<WalkOutcome> read_all_by_id(const TableReading& reading, TableDump& dump);
  Result<WalkOutcome> dump_all(const TableReading& reading, TableDump& dump);
  void note_complete(const TableReading& reading, bool has_fallen_short);

  ExpectedIds expected_;
  Sweep sweep_;
  QpPolicy qps_;
  std::optional<std::uint32_t> last_without_port_;
  // How many more walks may miss a few objects of a changing table. The first may miss none.
  std::uint64_t short_walks_left_ = 0;
  bool has_walked_ = false;
  bool was_large_ = false;
  bool can_read_by_change_ = false;
  bool is_in_step_ = false;  // the ledger holds a finished walk that the next can build on
};

}  // namespace rdma
