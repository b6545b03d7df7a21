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

}  // namespace

Result<std::string> query_netdev_statistics(std::string_view netdev) {
  const std::string action = "ethtool statistics of " + std::string(netdev);
  if (netdev.size() >= IFNAMSIZ) return fail_with_errno(ENODEV, action);
  const GuardedBuffer name_buffer;
  const GuardedBuffer value_buffer;
  auto* const names = name_buffer.as<ethtool_gstrings>();
  auto* const values = value_buffer.as<ethtool_stats>();
  if (names == nullptr || values == nullptr) return fail_with_errno(ENOMEM, action);
  const Descriptor socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!socket) return fail_with_errno(errno, action);

  const auto run = [&](void* command) {
    ifreq request{};
    netdev.copy(request.ifr_name, netdev.size());
    request.ifr_data = static_cast<char*>(command);
    return ::ioctl(socket.get(), SIOCETHTOOL, &request) == 0;
  };
  names->cmd = ETHTOOL_GSTRINGS;
  names->string_set = ETH_SS_STATS;
  values->cmd = ETHTOOL_GSTATS;
  if (!run(names) || !run(values)) return fail_with_errno(errno, action);
  if (names->len != values->n_stats) return fail(Reason::failed, action + ": changed while read");

  std::string list;
  for (std::size_t index = 0; index < names->len; ++index) {
    const auto* const name = reinterpret_cast<const char*>(names->data) + index * ETH_GSTRING_LEN;
    append_named_value(list, {name, ::strnlen(name, ETH_GSTRING_LEN)}, values->data[index]);
  }
  return list;
}

}  // namespace rdma
