#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/owner.hpp"

namespace rdma {

struct Peer {
  std::string address;  // an IP address, a GID, or "lid N"
  std::string local;    // a cm_id's own address
  std::optional<std::uint32_t> gid_index;

  // NOLINTNEXTLINE: clang-tidy 14 objects to the code that the compiler writes
  auto operator<=>(const Peer&) const = default;
};

struct ConnectedQps {
  Peer peer;
  std::uint32_t pid = 0;  // 0 if it is not known
  std::vector<std::uint32_t> numbers;
};

// One owner's QPs to one peer.
struct Connection {
  Peer peer;  // without an address if it is not known
  std::map<std::optional<std::uint8_t>, std::uint32_t> qps;  // by state, which a DEVX QP lacks
};

// When an owner's connected QPs were last seen to send or receive.
struct Motion {
  Time still_since;
  bool has_moved = false;  // otherwise that is when they were first seen
  // A sweep reads them in turns, and one that has not been read since then may have moved.
  Time all_read_at = Time::max();

  Duration still_for(Time now) const {
    return std::max(std::min(now, all_read_at) - still_since, Duration());
  }
};
using Motions = std::map<OwnerId, Motion>;

// The peers of one device's QPs, in 16 bytes for each QP.
class PeerBook {
 public:
  void note(const std::vector<ConnectedQps>& connected);
  // Null if it is not known, or if the number has gone to another process's QP.
  const Peer* find(std::uint32_t number, std::uint32_t pid) const;
  // A QP that has just been connected may not be listed yet, so it takes two calls to forget one.
  void forget_unless(const std::function<bool(std::uint32_t)>& exists);
  bool is_empty() const { return entries_.empty(); }

 private:
  using Peers = std::map<Peer, std::uint32_t>;  // each with the number of its entries
  struct Entry {
    Peers::iterator peer;
    std::uint32_t number : 31 = 0;
    std::uint32_t was_missed : 1 = 0;
    std::uint32_t pid = 0;
  };
  static_assert(sizeof(Entry) <= 16);

  void release(const Entry& entry);

  Peers peers_;
  std::vector<Entry> entries_;  // by number
};

}  // namespace rdma
