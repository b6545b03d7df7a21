#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "host/host.hpp"

namespace rdma {

// Several collectors query each port, which costs mlx5 up to five firmware commands. Within one
// pass they share the first answer. Safe to share between threads.
class PortQueries {
 public:
  // The same host, but for port queries. It must not be used once this object has gone.
  std::shared_ptr<Host> sharing(std::shared_ptr<Host> host);

 private:
  class SharingHost;

  // Those who wait for a stuck adapter's answer hold up no query of another port.
  struct Reply {
    std::mutex mutex;
    std::vector<std::string> datagrams;
    std::optional<Result<void>> outcome;
  };

  Reply& reply_to(std::string_view request);

  std::mutex mutex_;
  std::map<std::string, Reply> replies_;  // by request, whose device index is unique on the machine
};

}  // namespace rdma
