#pragma once

#include "collectors/device.hpp"
#include "model/view.hpp"

namespace rdma {

// The result of one run of a collector, which fills in only its own part. Objects and processes
// are not here: they go into the model.
struct Report {
  std::vector<Device> devices;
  std::vector<std::string> excluded_devices;
  std::string netns_mode;
  std::vector<CgroupView> cgroups;
  std::optional<ExporterUsage> usage;

  nldev::Summary summary;
  NamedValues ceilings;
  NamedValues limits;
  std::optional<DeviceInfo> info;
  std::optional<PcieLink> pcie;
  std::optional<FrmrPools> frmr_pools;
  std::vector<PortView> ports;
  std::vector<Counter> counters;

  std::vector<Error> problems;  // each cost some values, but not the whole run
  bool is_incomplete =
      false;  // they cost so many that the run counts as failed; the rest is served
  std::vector<std::string_view> wanted;  // other collectors that should run on this device too
  bool is_next_run_cheap = false;        // as a rule, whatever this one has cost
};

using ReportRef = std::shared_ptr<const Report>;

}  // namespace rdma
