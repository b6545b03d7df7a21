#pragma once

#include "collectors/objects/id_asker.hpp"

namespace rdma {

// Where a table's next objects are to be expected.
struct ExpectedIds {
  std::uint32_t newest = 0;
  // The newest id when the count last added up at once. Probing can run past an id just before it
  // is handed out, so a search for missing objects starts here.
  std::uint32_t certain = 0;
  // Twice the longest run of unused ids that lay before a recent birth.
  std::uint64_t reach = 0;
  Ids vacated;  // lately, where the driver uses numbers again

  // After a walk that has seen the whole table, and before it is finished.
  void start_again(const Ledger& ledger, std::uint32_t max_id);
};

// Finds the objects that have been made since the last walk. The kernel does not tell the highest
// id, so this asks for the ids that follow the newest.
class BirthProbe {
 public:
  BirthProbe(const TableReading& reading, IdAsker& asker, ExpectedIds& expected)
      : reading_(reading), asker_(asker), expected_(expected) {}

  // `traced` are ids that tracing has seen handed out.
  void probe(const Ids& traced);
  // For a walk that has asked for every known object: goes up from the highest id, and from the
  // last that a dump has read, until the ledger holds `count` objects.
  void probe_upwards(std::optional<std::uint32_t> end_of_head, std::uint64_t count);
  // Goes on from the newest, for those that were made during the walk.
  void probe_again();
  // Goes much further, until the ledger holds `count` objects.
  void search(std::uint64_t count);
  // Asks for every unused number below the highest. False if they are too many.
  bool fill_holes(std::uint64_t count);
  // Before the walk is finished.
  void remember(bool has_added_up_at_once);

 private:
  // Gives the last id that it has asked for.
  std::uint32_t follow(std::uint32_t last, std::uint64_t max_gap,
                       std::uint64_t enough = UINT64_MAX);
  std::uint32_t highest_id();
  bool reuses_ids() const { return reading_.table.ids == nldev::Table::Ids::drivers; }

  const TableReading& reading_;
  IdAsker& asker_;
  ExpectedIds& expected_;
  std::uint64_t longest_gap_ = 0;
  std::optional<std::uint32_t> probed_up_to_;
};

}  // namespace rdma
