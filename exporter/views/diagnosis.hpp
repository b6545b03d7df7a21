#pragma once

#include "host/host.hpp"
#include "model/view.hpp"

namespace rdma {

// One thing that `doctor` has looked at.
struct Finding {
  enum class Level { ok, note, problem };

  Level level = Level::ok;
  std::string subject;
  std::string seen;
  std::string lost;
  std::string fix;

  std::string_view level_name() const;
};

// Explains a complete scrape, with some further questions to the host. Changes nothing.
std::vector<Finding> diagnose(Host& host, const HostView& view);

}  // namespace rdma
