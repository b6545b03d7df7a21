#include "host/ethtool.hpp"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "host/descriptor.hpp"
#include "host/host.hpp"

namespace rdma {
namespace {

// The kernel ignores the caller's length and writes all the statistics that the driver has, and
// their number grows if queues are added. So the buffer is larger than any driver needs, is
// resident only where written, and ends in a guard page that turns an overrun into EFAULT.
class GuardedBuffer {
 public:
  GuardedBuffer()
      : memory_(::mmap(nullptr, kBytes + kGuardBytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
        usable_(memory_ != MAP_FAILED && ::mprotect(memory_, kBytes, PROT_READ | PROT_WRITE) == 0) {
  }
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer() {
    if (memory_ != MAP_FAILED) ::munmap(memory_, kBytes + kGuardBytes);
  }

  template <typename Command>
  Command* as() const {
    return usable_ ? static_cast<Command*>(memory_) : nullptr;
  }

 private:
  static constexpr std::size_t kGuardBytes = 65536;
  static constexpr std::size_t kBytes = 31 * kGuardBytes;  // too small to become a huge page
  void* memory_;
  bool usable_;
};

Failure statistics_failure(int code, std::string_view netdev) {
  return fail_with_errno(code, "ethtool statistics of " + std::string(netdev));
}

}  // namespace

Result<NetdevDriver> find_netdev_driver(std::string_view netdev) {
  if (netdev.size() >= IFNAMSIZ) return statistics_failure(ENODEV, netdev);
  const auto socket = std::make_shared<Descriptor>();
  *socket = Descriptor(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq named{};
  netdev.copy(named.ifr_name, netdev.size());
  if (!*socket || ::ioctl(socket->get(), SIOCGIFINDEX, &named) != 0) {
    return statistics_failure(errno, netdev);
  }
  return NetdevDriver{named.ifr_ifindex, [socket, named](void* command) {
                        ifreq request = named;
                        request.ifr_data = static_cast<char*>(command);
                        return ::ioctl(socket->get(), SIOCETHTOOL, &request) == 0 ? 0 : errno;
                      }};
}

Result<NetdevStatistics::NamesRef> NetdevStatistics::read_names(std::string_view netdev,
                                                                const NetdevDriver& driver,
                                                                Time now) {
  const GuardedBuffer buffer;
  auto* const strings = buffer.as<ethtool_gstrings>();
  if (strings == nullptr) return statistics_failure(ENOMEM, netdev);
  strings->cmd = ETHTOOL_GSTRINGS;
  strings->string_set = ETH_SS_STATS;
  if (const int code = driver.run(strings); code != 0) return statistics_failure(code, netdev);
  Names names{{}, strings->len, now};
  for (std::size_t at = 0; at < names.count; ++at) {
    const auto* const name = reinterpret_cast<const char*>(strings->data) + at * ETH_GSTRING_LEN;
    append_item(names.list, {name, ::strnlen(name, ETH_GSTRING_LEN)});
  }
  names.list.shrink_to_fit();
  return std::make_shared<const Names>(std::move(names));
}

NetdevStatistics::NamesRef NetdevStatistics::recall(int index, Time now) {
  const std::lock_guard lock(mutex_);
  std::erase_if(names_, [&](const auto& one) { return now - one.second->read_at >= kNamesLast; });
  const auto known = names_.find(index);
  return known != names_.end() ? known->second : nullptr;
}

Result<std::string> NetdevStatistics::read(std::string_view netdev, const NetdevDriver& driver,
                                           Time now) {
  const GuardedBuffer buffer;
  auto* const values = buffer.as<ethtool_stats>();
  if (values == nullptr) return statistics_failure(ENOMEM, netdev);
  values->cmd = ETHTOOL_GSTATS;
  if (const int code = driver.run(values); code != 0) return statistics_failure(code, netdev);

  NamesRef names = recall(driver.index, now);
  if (!names || names->count != values->n_stats) {
    const auto fresh = read_names(netdev, driver, now);
    if (!fresh) return fail(fresh.error());
    const std::lock_guard lock(mutex_);
    names = names_[driver.index] = *fresh;
  }
  if (names->count != values->n_stats) {
    return fail(Reason::failed,
                "ethtool statistics of " + std::string(netdev) + ": changed while read");
  }
  std::string list;
  const char* name = names->list.c_str();
  for (std::size_t at = 0; at < names->count; ++at, name += std::strlen(name) + 1) {
    append_named_value(list, name, values->data[at]);
  }
  return list;
}

}  // namespace rdma
