#pragma once

#include "collectors/objects/table_reading.hpp"

namespace rdma {

// Tells from their sequence numbers when each owner's QPs last moved. It uses what the walks read
// anyway, and asks for a few more of a table that is read by change.
class QpWatch {
 public:
  // The QPs that the next walk must read: those that are being connected, and each owner's last to
  // have moved.
  const Ids& ids_to_read() const { return ids_to_read_; }
  void begin_walk() { seen_.clear(); }
  void observe(const nldev::Resource& qp);
  Motions end_walk(ObjectTable& table, Time now);

 private:
  struct Reading {
    std::uint32_t id = 0;
    std::uint8_t state = 0;
    std::optional<std::uint32_t> sequence_numbers;  // only in RTS
    Time read_at;
  };

  void compare(const Reading& qp, ObjectTable& table);

  std::vector<Reading> known_;  // by id
  std::vector<Reading> seen_;
  Motions motions_;
  std::map<OwnerId, std::uint32_t> last_to_move_;
  Ids ids_to_read_;
};

}  // namespace rdma
