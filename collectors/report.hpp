#pragma once

#include <variant>

#include "collectors/device.hpp"
#include "model/view.hpp"

namespace rdma {

struct Discovery {
  std::vector<Device> devices;
  std::vector<std::string> excluded_devices;
  std::string netns_mode;
  Surroundings surroundings;
};

struct Totals {
  nldev::Summary summary;
  NamedValues ceilings;
};

struct OsLimits {
  std::vector<OsLimit> limits;
  std::vector<MemoryKills> kills;
};

struct AdvertisedLimits {
  NamedValues values;
};

using Ports = std::vector<PortView>;
using Counters = std::vector<Counter>;
using Cgroups = std::vector<CgroupView>;
using CounterModes = std::map<std::uint32_t, CounterMode>;

// The result of one run of a collector. Objects and processes are not here: they go into the model.
struct Report {
  std::variant<std::monostate, Discovery, Cgroups, OsLimits, PciBus, ExporterUsage, Totals,
               AdvertisedLimits, DeviceInfo, PcieLink, FrmrPools, Ports, Counters, CounterModes,
               Motions>
      found;

  std::vector<Error> problems;  // each cost some values, but not the whole run
  // They cost so many that the run counts as failed. The rest is served.
  bool is_incomplete = false;
  std::vector<std::string_view> wanted;  // other collectors that should run on this device too
  bool is_next_run_cheap = false;        // as a rule, whatever this one has cost

  // For a collector that adds to what it has found.
  template <typename Part>
  Part& part() {
    return found.index() == 0 ? found.emplace<Part>() : std::get<Part>(found);
  }
};

using ReportRef = std::shared_ptr<const Report>;

}  // namespace rdma
