#include "model/peer_book.hpp"

#include <algorithm>
#include <utility>

namespace rdma {
namespace {

constexpr auto kNumberOf = [](const auto& entry) -> std::uint32_t { return entry.number; };

}  // namespace

void PeerBook::release(const Entry& entry) {
  if (--entry.peer->second == 0) peers_.erase(entry.peer);
}

void PeerBook::note(const std::vector<ConnectedQps>& connected) {
  std::map<std::uint32_t, Entry> added;
  for (const auto& [peer, pid, numbers] : connected) {
    for (const std::uint32_t number : numbers) {
      const Entry entry{peers_.try_emplace(peer).first, number & 0x7FFFFFFFU, 0, pid};
      ++entry.peer->second;
      const auto known = std::ranges::lower_bound(entries_, kNumberOf(entry), {}, kNumberOf);
      if (known != entries_.end() && known->number == entry.number) {
        release(std::exchange(*known, entry));
      } else if (const auto [earlier, is_new] = added.try_emplace(kNumberOf(entry), entry);
                 !is_new) {
        release(std::exchange(earlier->second, entry));
      }
    }
  }
  const auto old_size = static_cast<std::ptrdiff_t>(entries_.size());
  for (const auto& [number, entry] : added) entries_.push_back(entry);
  std::ranges::inplace_merge(entries_, entries_.begin() + old_size, {}, kNumberOf);
}

const Peer* PeerBook::find(std::uint32_t number, std::uint32_t pid) const {
  const auto found = std::ranges::lower_bound(entries_, number, {}, kNumberOf);
  if (found == entries_.end() || found->number != number || (found->pid != 0 && found->pid != pid))
    return nullptr;
  return &found->peer->first;
}

void PeerBook::forget_unless(const std::function<bool(std::uint32_t)>& exists) {
  std::size_t kept = 0;
  for (Entry entry : entries_) {
    const bool is_missed = !exists(entry.number);
    if (is_missed && entry.was_missed != 0) {
      release(entry);
    } else {
      entry.was_missed = is_missed;
      entries_[kept++] = entry;
    }
  }
  entries_.resize(kept);
}

}  // namespace rdma
