#include "collectors/counters/gids.hpp"

#include <arpa/inet.h>

#include "collectors/sysfs.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxGids = 16;
constexpr std::uint32_t kMaxIndex = 255;
// The kernel fills the lowest free index.
constexpr std::uint32_t kLongestVacancy = 16;
constexpr Duration kSearchInterval = std::chrono::minutes(1);
// An address that has gone is soon put back.
constexpr Duration kAfterAChange = std::chrono::minutes(5);

// Empty for a GID that is vacant or link-local, and absent if there is no such entry.
std::optional<std::string> address_at(Files& files, const Device& device, std::uint32_t port,
                                      std::uint32_t index) {
  const std::string text =
      read_sysfs_text(files, device.port_file(port, "gids/" + std::to_string(index)));
  in6_addr gid{};
  if (text.empty()) return std::nullopt;
  if (::inet_pton(AF_INET6, text.c_str(), &gid) != 1 || IN6_IS_ADDR_UNSPECIFIED(&gid) ||
      IN6_IS_ADDR_LINKLOCAL(&gid))
    return "";
  std::array<char, INET6_ADDRSTRLEN> address{};
  return IN6_IS_ADDR_V4MAPPED(&gid)
             ? ::inet_ntop(AF_INET, &gid.s6_addr[12], address.data(), address.size())
             : ::inet_ntop(AF_INET6, &gid, address.data(), address.size());
}

// A VLAN, a macvlan or a bond of this namespace lists what it rests on.
bool is_of_this_namespace(Host& host, const std::string& netdev, const std::string& of_port) {
  if (of_port.empty() || netdev == of_port || netdev.starts_with(of_port + ".")) return true;
  return std::ranges::any_of(host.list_directory({Root::sysfs, "class/net/" + netdev})
                                 .value_or(std::vector<std::string>()),
                             [](const std::string& name) { return name.starts_with("lower_"); });
}

}  // namespace

std::optional<std::vector<Gid>> GidReader::search(const Context& context,
                                                  const PortView& view) const {
  const std::uint32_t port = view.number;
  const Device& device = context.device;
  std::vector<Gid> gids;
  std::uint32_t last_in_use = best_ ? best_->index : 0;
  for (std::uint32_t index = 0; index <= std::min(last_in_use + kLongestVacancy, kMaxIndex);
       ++index) {
    const auto address = address_at(context.host, device, port, index);
    if (!address && index == 0) return std::nullopt;
    if (!address || address->empty()) continue;
    const auto attribute = [&](const std::string& name) {
      return read_sysfs_text(
          context.host, device.port_file(port, "gid_attrs/" + name + "/" + std::to_string(index)));
    };
    // iWARP's GID is a MAC address, and has no type.
    const std::string type = attribute("types");
    const std::string netdev = attribute("ndevs");
    if (!type.empty() && !netdev.empty()) {
      gids.push_back({index, *address, type == "RoCE v2", netdev,
                      is_of_this_namespace(context.host, netdev, view.netdev)});
    } else if (best_ && best_->index == index && best_->address == *address) {
      gids.push_back(*best_);
    } else if (!type.empty()) {
      gids.push_back({index, *address, type == "RoCE v2", netdev, false});
    }
    last_in_use = std::max(last_in_use, index);
  }
  std::ranges::sort(gids, {}, [&](const Gid& gid) { return view.rank_of(gid); });
  gids.resize(std::min(gids.size(), kMaxGids));
  std::ranges::sort(gids, {}, &Gid::index);
  return gids;
}

std::optional<std::vector<Gid>> GidReader::read(const Context& context, Files& open,
                                                const PortView& port) {
  const Time now = context.host.now();
  if (best_ && address_at(open, context.device, port.number, best_->index) != best_->address)
    changing_until_ = now + kAfterAChange;
  if (now < next_search_ && now >= changing_until_ && context.settings.spares_repeated_reads)
    return gids_;
  next_search_ = now + kSearchInterval;
  const PortView found{.netdev = port.netdev, .gids = search(context, port)};
  best_ = found.best_gid() != nullptr ? std::optional(*found.best_gid()) : std::nullopt;
  return gids_ = found.gids;
}

}  // namespace rdma
