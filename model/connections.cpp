// The part of ObjectStore that joins QPs to their peers.

#include "model/object_store.hpp"

namespace rdma {
namespace {

constexpr std::size_t kFewConnections = 4;
constexpr std::uint8_t kReadyToReceive = 2;

bool can_have_a_peer(const Traits& qp) {
  // RC, UC, the two of XRC, and a driver's own
  constexpr auto kConnectedTypes = std::to_array<std::uint8_t>({2, 3, 9, 10, 0xFF});
  return qp.state >= kReadyToReceive && std::ranges::count(kConnectedTypes, qp.type) > 0;
}

using ConnectionsByPeer = std::map<const Peer*, Connection>;

// Without `lists_all`, it keeps a few and those that have failed.
void count_qp(const Peer* peer, std::optional<std::uint8_t> state, bool lists_all,
              ConnectionsByPeer& all, Holder& holder) {
  if (!lists_all && state != kQpInError && all.size() >= kFewConnections && !all.contains(peer)) {
    holder.has_more_connections = true;
    return;
  }
  const auto [found, is_new] = all.try_emplace(peer);
  if (is_new && peer != nullptr) found->second.peer = *peer;
  ++found->second.qps[state];
}

}  // namespace

void ObjectStore::note_peers(const std::vector<ConnectedQps>& connected) {
  const std::lock_guard lock(mutex_);
  peers_.note(connected);
}

std::string ObjectStore::peer_of(std::uint32_t qp, std::uint32_t pid) const {
  const std::lock_guard lock(mutex_);
  const Peer* const peer = peers_.find(qp, pid);
  return peer != nullptr ? peer->address : "";
}

void ObjectStore::add_connections(DeviceView& view, const ViewScope& scope) const {
  std::map<Holder*, ConnectionsByPeer> by_holder;
  for (const std::string_view kind : {kQp.name, kQp.devx_twin}) {
    const bool is_devx = kind != kQp.name;
    const auto found = tables_.find(kind);
    if (found == tables_.end() || !scope.shows(is_devx ? kUntracked : kind)) continue;
    const ObjectTable& table = found->second;
    for (const Ledger::Record& record : table.ledger().records()) {
      const Traits& traits = table.traits_of(record);
      if (record.misses > 0 || (!is_devx && !can_have_a_peer(traits))) continue;
      const OwnerId& owner = table.owner_of(record);
      const Peer* const peer = peers_.find(record.id, owner.pid);
      const Holder* const shown = view.holder(owner);
      if (shown == nullptr || (is_devx && peer == nullptr)) continue;
      Holder& holder = view.holders[static_cast<std::size_t>(shown - view.holders.data())];
      count_qp(peer, traits.state, scope.lists_connections, by_holder[&holder], holder);
    }
  }
  for (auto& [holder, connections] : by_holder) {
    for (auto& [peer, connection] : connections)
      holder->connections.push_back(std::move(connection));
    std::ranges::sort(holder->connections, {}, &Connection::peer);
  }
}

}  // namespace rdma
