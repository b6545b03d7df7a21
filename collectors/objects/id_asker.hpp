#pragma once

#include "collectors/objects/pacer.hpp"
#include "collectors/objects/table_reading.hpp"

namespace rdma {

// Asks for a table's objects by id, and hands the answers to the walk. Once it has given up, it
// asks nothing more, and the table must be dumped.
class IdAsker {
 public:
  struct Answers {
    Ids found;  // those that the walk had not seen
    Ids gone;
  };
  // Whether a record still holds, when the kernel says only that its id is in use.
  using Trust = std::function<bool(const ObjectTable&, const Ledger::Record&)>;

  IdAsker(const TableReading& reading, Trust trusts)
      : reading_(reading), trusts_(std::move(trusts)) {}

  Answers ask(const Ids& ids);
  // How many of these objects no longer exist. The walk is not told.
  std::uint64_t count_gone(const Ids& ids);
  // The kernel gives an object that has no port only in a dump, but most get one within moments.
  // Gives up unless all of them have one by now.
  void ask_again_for_those_without_port();
  bool has_given_up() const { return has_given_up_; }

 private:
  void send(const Ids& ids, const nldev::ResourceVisitor& visit,
            const std::function<void(std::uint32_t)>& gone);
  bool keep_if_trusted(std::uint32_t id);

  const TableReading& reading_;
  const Trust trusts_;
  Pacer pacer_{reading_.context.host};
  std::set<std::uint32_t> without_port_;
  bool has_given_up_ = false;
};

}  // namespace rdma
