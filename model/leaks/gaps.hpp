#pragma once

#include <cstdint>
#include <deque>

#include "model/archive.hpp"

namespace rdma {

// The times in which a table was not read for much longer than usual. Objects from a gap are all
// first seen at its end, which would look like a silence and then a pool. So the verdict counts
// each gap as one usual step between walks, with a matching share of those objects.
class Gaps {
 public:
  // `last_birth` is the latest first sighting in the walk that began at `now`.
  void add_walk(std::uint32_t before, std::uint32_t now, std::uint32_t last_birth, double window);

  // The seconds since then that do not count.
  double unwatched_since(std::uint32_t time) const;
  // The share of the objects first seen then that counts.
  double counted_share(std::uint32_t first_seen) const;

  void save(ArchiveWriter& archive) const;
  void load(ArchiveReader& archive);

 private:
  struct Gap {
    std::uint32_t end = 0;
    std::uint32_t last_birth = 0;
    std::uint32_t counted = 0;
    std::uint32_t unwatched = 0;
  };

  std::deque<Gap> gaps_;
  std::uint32_t usual_step_ = 0;
};

}  // namespace rdma
