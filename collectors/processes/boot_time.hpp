#pragma once

#include "collectors/processes/proc_text.hpp"
#include "host/host.hpp"

namespace rdma {

// Read only once: the kernel's boot time moves when the clock is set, and start times must not.
class BootTime {
 public:
  std::optional<double> seconds_since_epoch(Host& host, std::uint64_t ticks_since_boot) {
    if (!boot_) {
      boot_ = labelled_number(host.read_file({Root::procfs, "stat"}).value_or(""), "btime ");
    }
    if (!boot_) return std::nullopt;
    return static_cast<double>(*boot_) + static_cast<double>(ticks_since_boot) / kTicksPerSecond;
  }

 private:
  std::optional<std::uint64_t> boot_;
};

}  // namespace rdma
