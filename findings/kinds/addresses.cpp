#include "findings/like_ports.hpp"

namespace rdma {
namespace {

// After this long, a change is taken to be meant.
constexpr Duration kTimeToAdopt = std::chrono::hours(24);

bool is_roce_in_use(const DevicePort& one) { return one.port.is_active() && one.port.gids; }

// What a job's setting of the GID index relies on. 0 stands for no GID; those of pods come and go.
constexpr std::uint64_t kCodesOfAnIndex = 4;
std::uint64_t code_of(const Gid& gid) {
  if (!gid.is_own) return 0;
  return (gid.index + 1ULL) * kCodesOfAnIndex + (gid.is_version_2 ? 2 : 0) +
         (gid.is_ipv4() ? 1 : 0);
}

struct LostGid {
  std::uint64_t index = 0;
  const Gid* successor = nullptr;  // of the same family and version
};

// Absent unless the index that jobs have used holds no such GID now.
std::optional<LostGid> lost_gid(Inquiry& inquiry, const DevicePort& one) {
  if (!is_roce_in_use(one)) return std::nullopt;
  const HistoryKey key = inquiry.key(one.device.name, one.port.number);
  const Gid* const best = one.port.best_gid();
  const std::uint64_t now = best != nullptr ? code_of(*best) : 0;
  const std::uint64_t usual = inquiry.history.usual(key, now, kTimeToAdopt);
  if (usual != 0 && std::ranges::count(*one.port.gids, usual, code_of) == 0) {
    return LostGid{usual / kCodesOfAnIndex - 1,
                   now % kCodesOfAnIndex == usual % kCodesOfAnIndex ? best : nullptr};
  }
  inquiry.history.usual(key, now, kTimeToAdopt, true);
  return std::nullopt;
}

void find_moved_gids(Inquiry& inquiry) {
  for (const DevicePort& one : physical_ports(inquiry)) {
    const auto lost = lost_gid(inquiry, one);
    if (!lost || lost->successor == nullptr) continue;
    const Gid& now = *lost->successor;
    inquiry.report(one.about(), now.index,
                   fmt::format("{} has its GID at index {}, and no longer at {}.", one.name(),
                               now.index, lost->index),
                   fmt::format("Index {} is {} on {}, for RoCE v{}.", now.index, now.address,
                               now.netdev, now.is_version_2 ? 2 : 1));
  }
}

bool is_reported(const Inquiry& inquiry, const DevicePort& one) {
  return std::ranges::count(inquiry.found, one.about(), &Finding::about) > 0;
}

void find_missing_addresses(Inquiry& inquiry) {
  const std::vector<DevicePort> ports = physical_ports(inquiry);
  const auto report = [&](const DevicePort& one, std::string evidence) {
    if (!is_reported(inquiry, one))
      inquiry.report(one.about(), 1, one.name() + " is active, but lacks its routable GID.",
                     std::move(evidence));
  };
  for (const DevicePort& one : ports) {
    const auto lost = lost_gid(inquiry, one);
    if (lost && lost->successor == nullptr)
      report(one, fmt::format("It had one at index {}.", lost->index));
  }
  const auto has_address = [](const DevicePort& one) {
    return is_roce_in_use(one) ? std::optional(!one.port.gids->empty()) : std::nullopt;
  };
  for (const OddPort& odd : odd_ones_out(ports, has_address))
    report(odd.port, odd.evidence("have one"));
}

// RoCE uses the largest of InfiniBand's sizes that fits, with its headers.
std::uint32_t roce_mtu_of(const DevicePort& one) {
  constexpr std::uint32_t kHeaders = 96;
  std::uint32_t size = 4096;
  while (size > 256 && size + kHeaders > one.port.mtu) size /= 2;
  return size;
}

void find_small_mtus(Inquiry& inquiry) {
  std::vector<DevicePort> ports;
  std::set<std::uint32_t> sizes;
  const auto report = [&](const DevicePort& one, const std::string& evidence) {
    if (is_reported(inquiry, one)) return;
    inquiry.report(
        one.about(), *one.port.mtu,
        fmt::format("{} has an MTU of only {}.", one.name(), *one.port.mtu),
        fmt::format("That allows RoCE packets of {} bytes. {}", roce_mtu_of(one), evidence));
  };
  for (const DevicePort& one : physical_ports(inquiry)) {
    if (!one.port.is_active() || !one.port.mtu) continue;
    const HistoryKey key = inquiry.key(one.device.name, one.port.number);
    const std::uint32_t size = roce_mtu_of(one);
    const std::uint64_t usual = inquiry.history.usual(key, size, kTimeToAdopt);
    if (size > usual) inquiry.history.usual(key, size, kTimeToAdopt, true);
    if (size < usual) report(one, fmt::format("It allowed {} before.", usual));
    if (one.port.best_gid() == nullptr) continue;
    ports.push_back(one);
    sizes.insert(size);
  }
  for (const std::uint32_t size : sizes) {
    for (const OddPort& odd :
         odd_ones_out(ports, [=](const DevicePort& one) { return roce_mtu_of(one) >= size; }))
      report(odd.port, odd.evidence(fmt::format("allow {}", size)));
  }
}

void find_ipoib_down(Inquiry& inquiry) {
  const std::vector<DevicePort> ports = physical_ports(inquiry);
  const auto is_up = [](const DevicePort& one) {
    return one.port.is_active() ? one.port.is_ipoib_up : std::nullopt;
  };
  const auto report = [&](const DevicePort& one, std::string evidence) {
    if (!is_reported(inquiry, one))
      inquiry.report(one.about(), 1,
                     fmt::format("{} is active, but its IPoIB interface {} is down.", one.name(),
                                 one.port.netdev),
                     std::move(evidence));
  };
  for (const OddPort& odd : odd_ones_out(ports, is_up))
    report(odd.port, odd.evidence("have theirs up"));
  for (const DevicePort& one : ports) {
    const bool was_up = inquiry.history.has_held(inquiry.key(one.device.name, one.port.number),
                                                 is_up(one) == true, kTimeToAdopt);
    if (was_up && is_up(one) == false) report(one, "It was up in the last day.");
  }
}

}  // namespace

FindingKinds kinds_of_addresses() {
  const char* const gids =
      "rdma-resource-exporter doctor   # gives each port's GID index\nip address show";
  return {
      {.name = "gid_moved",
       .severity = Severity::warning,
       .find = find_moved_gids,
       .meaning =
           "A RoCE port's routable GID has moved to another index, as happens when its address is "
           "removed and added while a QP uses it. Jobs that name the old index, as with "
           "`NCCL_IB_GID_INDEX`, fail. After a day the new index counts as the usual one.",
       .fix = "Let jobs choose the index themselves, or stop them and add the address again.",
       .commands = gids,
       .alert = {"ports", "5m", "A RoCE port's GID has moved to another index.",
                 joined(kPortOnHost, " now has its GID at index {{ $value }}.")}},
      {.name = "port_without_address",
       .severity = Severity::warning,
       .find = find_missing_addresses,
       .meaning = "An active RoCE port has lost the address that it had in the last day, or it has "
                  "only link-local GIDs while most like ports of the host have more.",
       .fix = "Give its network device its address again.",
       .commands = gids,
       .alert = {"ports", "5m", "An active RoCE port has no address.",
                 joined(kPortOnHost, " is active, but lacks its routable GID.")}},
      {.name = "port_mtu_low",
       .severity = Severity::warning,
       .find = find_small_mtus,
       .meaning =
           "A RoCE port's MTU allows smaller packets than it did in the last day, or than most "
           "like ports of the host do. A peer that sends larger ones runs out of retries.",
       .fix = "Give its network device the MTU of the fabric.",
       .commands = "grep . /sys/class/infiniband/*/device/net/*/mtu",
       .alert = {"ports", "5m", "A RoCE port's MTU has fallen, or is lower than its siblings'.",
                 joined(kPortOnHost, " has an MTU of only {{ $value }}.")}},
      {.name = "ipoib_down",
       .severity = Severity::warning,
       .find = find_ipoib_down,
       .meaning = "An active InfiniBand port's IPoIB interface is down. It was up in the last day, "
                  "or those of most like ports of the host are. rdma_cm needs it, and so do Lustre "
                  "and NVMe-oF.",
       .fix =
           "Bring the interface up, and check that the subnet manager admits it to its partition.",
       .commands = "ip link show type ipoib",
       .alert = {"ports", "15m", "IPoIB is down on an active port.",
                 joined(kPortOnHost, " is active, but its IPoIB interface is down.")}},
  };
}

}  // namespace rdma
