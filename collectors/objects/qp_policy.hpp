#pragma once

#include "collectors/objects/qp_signs.hpp"

namespace rdma {

// How many of a device's QPs are read, and when. Unlike other objects, each costs a firmware
// command.
class QpPolicy {
 public:
  static bool are_too_many_for_every_scrape(const TableReading& reading);
  static Duration sweep_period(const TableReading& reading);
  static std::size_t usual_slice(const TableReading& reading);

  // What the coming walk must look for. Absent if it must be a dump.
  std::optional<QpChange> change_to_read(const TableReading& reading, bool is_large);
  void note_read_whole(Time began);
  void note_searched_for_failures(const TableReading& reading, Time began);

 private:
  bool is_dump_due(const TableReading& reading) const;

  QpSigns signs_;
  Time read_whole_at_;
  Time next_search_for_failures_ = Time::min();
  bool has_unread_failure_ = false;
};

}  // namespace rdma
