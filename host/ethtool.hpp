#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/time.hpp"

namespace rdma {

// One netdev's driver.
struct NetdevDriver {
  int index = 0;  // a netdev that is made anew, or takes another's name, has another
  std::function<int(void* command)> run;  // an ethtool command; gives 0 or an errno
};

// In the calling thread's network namespace, which the result holds.
Result<NetdevDriver> find_netdev_driver(std::string_view netdev);

// What `ethtool -S` shows. The names cost mlx5 four firmware commands, so they are remembered.
// Safe to share between threads.
class NetdevStatistics {
 public:
  // mlx5 renames statistics, and keeps their number, when PFC moves to another priority.
  static constexpr std::chrono::seconds kNamesLast{60};

  Result<std::string> read(std::string_view netdev, const NetdevDriver& driver, Time now);

 private:
  struct Names {
    std::string list;
    std::size_t count = 0;
    Time read_at;
  };
  using NamesRef = std::shared_ptr<const Names>;

  static Result<NamesRef> read_names(std::string_view netdev, const NetdevDriver& driver, Time now);
  NamesRef recall(int index, Time now);

  std::mutex mutex_;
  std::map<int, NamesRef> names_;  // by the netdev's index
};

}  // namespace rdma
