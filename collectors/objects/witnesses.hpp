#pragma once

#include "collectors/objects/table_reading.hpp"

namespace rdma {

// Two cheap figures that move when an MR goes: its PD's use count, and its process's pinned memory.
// They show where an old MR has gone, also when a new one has kept the table's count the same.
class Witnesses {
 public:
  struct Suspects {
    std::set<OwnerId> owners;
    std::set<std::uint32_t> pds;
  };

  // Reads the figures, and gives those that have moved in a way that the walk has not explained.
  Suspects hear(const TableReading& reading);
  // Before the walk is finished, and after hear(): learns who has raised a false alarm.
  void weigh(const TableReading& reading);
  // After the walk has been finished: the figures of the next one are compared with this one's.
  void remember(const TableReading& reading);

 private:
  struct Witness {
    std::int64_t figure = 0;
    // The figures also move for other devices and kinds, so a witness that errs is ignored a while.
    int false_alarms = 0;
    Time erred_at;
    std::optional<std::int64_t> changes_when_heard;  // absent unless it has spoken in this walk

    bool speak(std::int64_t changes, Time now);
    void weigh(std::int64_t changes, Time now);
  };

  std::map<OwnerId, Witness> pinned_;
  std::map<std::uint32_t, Witness> other_users_;  // of each PD, apart from its MRs
  std::map<std::uint32_t, std::int64_t> users_;   // as read in this walk
};

}  // namespace rdma
