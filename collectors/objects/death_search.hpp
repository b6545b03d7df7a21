#pragma once

#include "collectors/objects/id_asker.hpp"
#include "collectors/objects/sweep.hpp"

namespace rdma {

// Asks again for known objects, in the places where some are likely to have gone. No object is
// asked for twice.
class DeathSearch {
 public:
  using Filter = std::function<bool(const ObjectTable&, const Ledger::Record&)>;

  DeathSearch(const TableReading& reading, IdAsker& asker) : reading_(reading), asker_(asker) {}

  // Goes back from the newest id, until the deaths have thinned out.
  void among_the_young(std::uint32_t newest);
  // A cache evicts its oldest objects, and a stack frees its newest.
  void at_the_ends_of(std::vector<IdLayout::Span> spans);
  // Gives how many had gone.
  std::uint64_t in_slice(Sweep::Slice slice, const Filter& filter = {});
  void everywhere(const Filter& filter = {}) { in_slice({0, size_}, filter); }

 private:
  enum class Towards { older, newer };

  void scan(std::size_t position, Towards direction);
  std::size_t position_of(std::uint32_t id);

  const TableReading& reading_;
  IdAsker& asker_;
  const std::size_t size_ =
      reading_.walk.with_ledger([](const Ledger& ledger) { return ledger.records().size(); });
};

}  // namespace rdma
