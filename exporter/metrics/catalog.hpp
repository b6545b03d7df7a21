#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace rdma {

struct Metric {
  std::string_view name;
  std::string_view labels;  // their names, separated by spaces
  std::string_view help;
  bool is_histogram = false;

  constexpr bool is_counter() const { return name.ends_with("_total"); }
  constexpr std::size_t label_count() const {
    return labels.empty() ? 0 : 1 + static_cast<std::size_t>(std::ranges::count(labels, ' '));
  }
};

}  // namespace rdma

// Each metric's one definition. The output and docs/metrics.md are both made from these.
namespace rdma::metrics {

inline constexpr Metric kFinding{
    "rdma_finding",
    "finding severity device port pid comm workload resource limit hpc_job namespace pod cgroup "
    "counter netdev verb errno cause collector reason feature link_layer driver board_id "
    "pci_address",
    "Exists while a finding stands. Its value is the figure that was measured, or else 1. severity "
    "is critical, warning or info."};
inline constexpr Metric kFindingHistoryStart{
    "rdma_finding_history_start_time_seconds", "finding",
    "Since when the exporter remembers which ports and devices there were. The rules judge those "
    "that were lost before then, as in a reboot."};

inline constexpr Metric kConnectionFailures{
    "rdma_connection_failures_total", "device workload peer reason",
    "Connections that have failed. A series ends an hour after its last failure, and beyond 256 of "
    "them peer and workload are [other]."};

inline constexpr Metric kDeviceInfo{
    "rdma_device_info",
    "device node_type protocol node_guid firmware driver board_id pci_address parent netns pci_id",
    "Always 1. parent is a virtual function's physical function; netns is set on devices of other "
    "network namespaces; pci_id tells the model where there is no board_id."};
inline constexpr Metric kResourceCurrent{
    "rdma_resource_current", "device resource",
    "Objects that exist on the device, by the kernel's summary, driver QPs included."};
inline constexpr Metric kResourceUnlisted{"rdma_resource_unlisted", "device resource",
                                          "With --trace, the DEVX objects that count against the "
                                          "same limit. Exists only if there are any."};
inline constexpr Metric kResourceMax{"rdma_resource_max", "device resource",
                                     "The device's advertised limit. Absent where it has none."};
inline constexpr Metric kResourceCeiling{"rdma_resource_ceiling", "device resource",
                                         "A lower limit that the operator set with --ceiling."};
inline constexpr Metric kMrCeilingBytes{
    "rdma_mr_ceiling_bytes", "device",
    "A limit on registered bytes that the operator set with --ceiling."};
inline constexpr Metric kFrmrHandles{
    "rdma_frmr_handles", "device state",
    "Memory keys in the kernel's fast-registration pools: in_use by an MR, or idle. Idle ones take "
    "room on the adapter, though no MR shows them."};
inline constexpr Metric kFrmrPinnedHandles{
    "rdma_frmr_pinned_handles", "device",
    "Memory keys that an administrator has told those pools to keep."};

inline constexpr Metric kProcessResources{"rdma_process_resources", "device pid comm resource",
                                          "Objects that the owner holds."};
inline constexpr Metric kProcessUnusedResources{"rdma_process_unused_resources",
                                                "device pid comm resource",
                                                "PDs and CQs that no other object uses."};
inline constexpr Metric kProcessQps{"rdma_process_qps", "device pid comm port qp_type state",
                                    "Queue pairs. One has no port before INIT."};
inline constexpr Metric kProcessCmIds{"rdma_process_cm_ids",
                                      "device pid comm port port_space state",
                                      "Connection manager identifiers."};
inline constexpr Metric kProcessCqEntries{
    "rdma_process_cq_entries", "device pid comm poll_context",
    "Sum of CQ capacities. Only kernel CQs have a poll_context."};
inline constexpr Metric kProcessMrBytes{"rdma_process_mr_bytes", "device pid comm",
                                        "Sum of MR lengths, without implicit ODP regions. Overlaps "
                                        "count twice, so this is not pinned memory."};
inline constexpr Metric kProcessUnsizedMrs{
    "rdma_process_unsized_mrs", "device pid comm",
    "MRs whose length the driver does not report, as for GPU memory on some. Exists only if there "
    "are any; the sums of bytes then lack them."};
inline constexpr Metric kProcessImplicitOdpMrs{"rdma_process_implicit_odp_mrs", "device pid comm",
                                               "MRs that span the whole address space."};
inline constexpr Metric kProcessAgedMrs{"rdma_process_aged_mrs", "device pid comm older_than",
                                        "MRs that the exporter first saw at least older_than ago."};
inline constexpr Metric kProcessAgedMrBytes{
    "rdma_process_aged_mr_bytes", "device pid comm older_than",
    "Sum of the lengths of MRs first seen at least older_than ago."};
inline constexpr Metric kProcessHwStat{
    "rdma_process_hw_stat_total", "device pid comm port counter",
    "Hardware counters of the process's QP counter sets, closed ones included."};
inline constexpr Metric kProcessOdpStat{
    "rdma_process_odp_stat_total", "device pid comm counter",
    "Page faults, invalidations and prefetches of the owner's on-demand paging MRs, freed ones "
    "included."};

inline constexpr Metric kLeakedResources{
    "rdma_process_leaked_resources", "device pid comm workload resource",
    "Objects that the verdict counts as leaked. Exists only while the owner is judged to leak."};
inline constexpr Metric kLeakObjectRate{"rdma_process_leak_objects_per_second",
                                        "device pid comm workload resource",
                                        "The rate at which leaked objects accrue."};
inline constexpr Metric kLeakByteRate{"rdma_process_leak_bytes_per_second",
                                      "device pid comm workload",
                                      "The rate at which the lengths of leaked MRs accrue."};
inline constexpr Metric kLeakExhaustion{
    "rdma_process_leak_exhaustion_seconds", "device pid comm workload resource limit",
    "Time until the leak reaches the first of its limits: device, mr_bytes, memlock, cgroup, "
    "memory, mappings or open_files. Absent if no limit is known."};

inline constexpr Metric kWorkloadInfo{
    "rdma_workload_info", "workload hpc_job namespace pod uid",
    "Always 1. A label is left out where the workload's processes differ in it."};
inline constexpr Metric kWorkloadProcesses{"rdma_workload_processes", "workload",
                                           "The workload's processes that hold objects."};
inline constexpr Metric kWorkloadResources{
    "rdma_workload_resources", "device workload resource",
    "Objects that the workload holds, whatever --owners.max is."};
inline constexpr Metric kWorkloadMrBytes{"rdma_workload_mr_bytes", "device workload",
                                         "Sum of the lengths of the workload's MRs."};
inline constexpr Metric kWorkloadUnsizedMrs{
    "rdma_workload_unsized_mrs", "device workload",
    "The workload's MRs whose length the driver does not report. Exists only if there are any."};
inline constexpr Metric kWorkloadTransmitBytes{
    "rdma_workload_transmit_bytes_total", "device workload",
    "Bytes that the workload's QPs sent. Needs QP counter sets that count traffic."};
inline constexpr Metric kWorkloadReceiveBytes{"rdma_workload_receive_bytes_total",
                                              "device workload",
                                              "Bytes that the workload's QPs received."};
inline constexpr Metric kWorkloadTransmitPackets{"rdma_workload_transmit_packets_total",
                                                 "device workload",
                                                 "Packets that the workload's QPs sent."};
inline constexpr Metric kWorkloadReceivePackets{"rdma_workload_receive_packets_total",
                                                "device workload",
                                                "Packets that the workload's QPs received."};
inline constexpr Metric kWorkloadPinnedBytes{
    "rdma_workload_pinned_bytes", "workload",
    "Sum of the pinned memory (VmPin) of the workload's processes."};

inline constexpr Metric kProcessInfo{
    "rdma_process_info",
    "pid comm uid cgroup unit container_id container pod pod_uid namespace hpc_job",
    "Always 1, once for each exported pid."};
inline constexpr Metric kProcessStartTime{
    "rdma_process_start_time_seconds", "pid comm",
    "When the process started, since the epoch. Tells a reused pid from the old one."};
inline constexpr Metric kProcessPinnedBytes{
    "rdma_process_pinned_bytes", "pid comm",
    "Pinned memory (VmPin), which is what the memlock limit is checked against."};
inline constexpr Metric kProcessMemlockLimit{
    "rdma_process_memlock_limit_bytes", "pid comm",
    "RLIMIT_MEMLOCK. Absent where it is unlimited or the process has CAP_IPC_LOCK."};
inline constexpr Metric kProcessMappings{
    "rdma_process_mappings", "pid comm",
    "Memory mappings. Absent unless the exporter may read the process's maps."};
inline constexpr Metric kMappingsLimit{
    "rdma_mappings_limit", "", "The most mappings that a process may have (vm.max_map_count)."};
inline constexpr Metric kProcessOpenFiles{
    "rdma_process_open_files", "pid comm",
    "Open file descriptors. Before Linux 6.2, absent unless the exporter may list them."};
inline constexpr Metric kProcessOpenFilesLimit{"rdma_process_open_files_limit", "pid comm",
                                               "RLIMIT_NOFILE."};
inline constexpr Metric kMemoryUsed{"rdma_memory_used_bytes", "cgroup",
                                    "Memory that cannot be reclaimed, in an owner's cgroup that "
                                    "has a limit. Without cgroup, the host's."};
inline constexpr Metric kMemoryLimit{"rdma_memory_limit_bytes", "cgroup",
                                     "The cgroup's memory.max. Without cgroup, the host's memory."};
inline constexpr Metric kCgroupCurrent{
    "rdma_cgroup_resource_current", "cgroup device resource",
    "hca_handle or hca_object charged to the cgroup and its descendants (rdma.current)."};
inline constexpr Metric kCgroupMax{"rdma_cgroup_resource_max", "cgroup device resource",
                                   "The cgroup's limit (rdma.max). Absent where it sets none."};
inline constexpr Metric kCgroupPeak{
    "rdma_cgroup_resource_peak", "cgroup device resource",
    "The most that was ever charged to the cgroup (rdma.peak). Needs Linux 7.2."};
inline constexpr Metric kCgroupEvents{
    "rdma_cgroup_events_total", "cgroup device resource event",
    "Refused creations (rdma.events): alloc_fail where the caller was in the cgroup or below it, "
    "max where the limit was. Needs Linux 7.2."};

inline constexpr Metric kVerbsFailures{"rdma_verbs_failures_total",
                                       "device workload comm verb errno cause",
                                       "Failed calls of libibverbs and librdmacm. cause is "
                                       "memlock, cgroup, address, network, device or other."};
inline constexpr Metric kVerbsLastFailure{"rdma_verbs_last_failure_timestamp_seconds",
                                          "device workload comm verb errno cause",
                                          "When the last such call failed."};
inline constexpr Metric kVerbsLastHarm{
    "rdma_verbs_last_harmful_failure_timestamp_seconds", "device workload comm verb errno cause",
    "When the last such call failed that its program did not get past."};
inline constexpr Metric kLeakSiteResources{
    "rdma_process_leak_site_resources", "device pid comm workload resource site",
    "Leaked objects by the code that created them, for the three largest call sites."};
inline constexpr Metric kWorkloadCreated{"rdma_workload_created_resources_total",
                                         "device workload resource",
                                         "Objects created, however briefly they lived."};
inline constexpr Metric kRegistrationDuration{
    "rdma_mr_registration_duration_seconds", "device",
    "A histogram of the time that the kernel took for each successful registration.", true};
inline constexpr Metric kProcessUntracked{
    "rdma_process_untracked_resources", "device pid comm resource",
    "Objects that nldev does not list, such as ah, mw, flow and devx_qp, if created since tracing "
    "began."};
inline constexpr Metric kTraceAttached{"rdma_trace_attached", "feature",
                                       "1 if that part of tracing works, 0 if doctor has a cause."};
inline constexpr Metric kTraceLostEvents{"rdma_trace_lost_events_total", "",
                                         "Events for which there was no room."};
inline constexpr Metric kTraceDroppedSamples{
    "rdma_trace_dropped_samples_total", "",
    "Samples of stacks for which there was no room. Each costs at most one object its call site."};

inline constexpr Metric kNumaNode{"rdma_device_numa_node", "device",
                                  "The NUMA node to which the adapter is attached."};
inline constexpr Metric kPcieLanes{"rdma_pcie_lanes", "device",
                                   "The width at which the PCIe link has trained."};
inline constexpr Metric kPcieMaxLanes{
    "rdma_pcie_max_lanes", "device end",
    "The greatest width of that end of the link: adapter or slot."};
inline constexpr Metric kPcieSpeed{"rdma_pcie_transfers_per_second", "device",
                                   "The speed of each lane, at which the PCIe link has trained."};
inline constexpr Metric kPcieMaxSpeed{
    "rdma_pcie_max_transfers_per_second", "device end",
    "The highest speed of that end of the link: adapter or slot."};
inline constexpr Metric kPcieErrors{
    "rdma_pcie_errors_total", "device severity",
    "Errors that the adapter reported through AER: correctable, nonfatal or fatal."};

inline constexpr Metric kPcieUplinkBandwidth{"rdma_pcie_uplink_transfers_per_second", "device",
                                             "Lanes times speed of the narrowest link above the "
                                             "adapter's switches. Absent without a switch."};
inline constexpr Metric kPciFunction{
    "rdma_pci_function_info", "pci_address driver state",
    "Always 1, for an adapter's function that has no RDMA device here. state is pod, guest, "
    "network_only, no_device or no_driver."};
inline constexpr Metric kFirmwareErrors{
    "rdma_firmware_errors_total", "device reporter",
    "What devlink's health reporters fw and fw_fatal have counted."};

inline constexpr Metric kPortInfo{"rdma_port_info", "device port link_layer netdev", "Always 1."};
inline constexpr Metric kPortState{"rdma_port_state_id", "device port",
                                   "0 NOP, 1 DOWN, 2 INIT, 3 ARMED, 4 ACTIVE, 5 ACTIVE_DEFER."};
inline constexpr Metric kPortPhysicalState{
    "rdma_port_physical_state_id", "device port",
    "1 SLEEP, 2 POLLING, 3 DISABLED, 4 CONFIGURATION_TRAINING, 5 LINK_UP, 6 LINK_ERROR_RECOVERY, 7 "
    "PHY_TEST, 9 OFFLINE, 11 TEST."};
inline constexpr Metric kPortRate{"rdma_port_rate_bytes_per_second", "device port",
                                  "The link's rate."};
inline constexpr Metric kPortBondedLinks{
    "rdma_port_bonded_links", "device port",
    "The links, up or down, over which a bonded port spreads its traffic."};
inline constexpr Metric kPortBondedLinksUp{"rdma_port_bonded_links_up", "device port",
                                           "The links of a bonded port that are up."};
inline constexpr Metric kPortRepresentor{
    "rdma_port_representor", "device port",
    "Always 1, for a port that stands for a virtual function or subfunction in switchdev mode."};
inline constexpr Metric kPortMtu{
    "rdma_port_netdev_mtu_bytes", "device port",
    "The MTU of an Ethernet port's network device, which bounds RoCE's own."};
inline constexpr Metric kPortGidType{
    "rdma_port_gid_type_info", "device port gid_type",
    "Always 1, for each version of RoCE that an Ethernet port offers."};
inline constexpr Metric kPortGid{"rdma_port_gid_info",
                                 "device port index roce_version netdev address",
                                 "Always 1, for up to six routable GIDs of a RoCE port. The one "
                                 "that jobs should use is always among them."};
inline constexpr Metric kPortSwitchedOff{
    "rdma_port_switched_off", "device port",
    "1 while the port's netdev is administratively down or, on InfiniBand, its physical state is "
    "Disabled. Absent otherwise."};
inline constexpr Metric kPortIpoibUp{"rdma_port_ipoib_up", "device port",
                                     "Whether an InfiniBand port's IPoIB interface is up."};
inline constexpr Metric kPortTransmitBytes{"rdma_port_transmit_bytes_total", "device port",
                                           "Bytes sent, on every adapter that counts them."};
inline constexpr Metric kPortReceiveBytes{"rdma_port_receive_bytes_total", "device port",
                                          "Bytes received, on every adapter that counts them."};
inline constexpr Metric kPortTransmitPackets{"rdma_port_transmit_packets_total", "device port",
                                             "Packets sent, on every adapter that counts them."};
inline constexpr Metric kPortReceivePackets{"rdma_port_receive_packets_total", "device port",
                                            "Packets received, on every adapter that counts them."};
inline constexpr Metric kPortStat{
    "rdma_port_stat_total", "device port counter",
    "The port's InfiniBand performance counters, other than its traffic."};
inline constexpr Metric kPortStatSaturated{
    "rdma_port_stat_saturated", "device port counter",
    "1 where a narrow counter is stuck at its highest value and counts no more."};
inline constexpr Metric kHwStat{
    "rdma_hw_stat_total", "device port counter",
    "Driver counters under the driver's own names. Those of the whole device have no port."};
inline constexpr Metric kHwEvents{
    "rdma_hw_events_total", "device port netdev event counter",
    "The drivers' counters whose meaning is known, under one name for all vendors. Counters of one "
    "event can overlap, so do not add them."};
inline constexpr Metric kHwLevel{"rdma_hw_level", "device port counter",
                                 "Driver statistics that are levels, such as active_qps."};
inline constexpr Metric kHwStatEnabled{"rdma_hw_stat_enabled", "device port counter",
                                       "Whether an optional counter is switched on."};
inline constexpr Metric kQpSets{"rdma_qp_sets", "device port mode", "QP counter sets that exist."};
inline constexpr Metric kQpSetBoundQps{"rdma_qp_set_bound_qps", "device port mode",
                                       "QPs that are bound to a counter set."};
inline constexpr Metric kQpSetStat{
    "rdma_qp_set_stat_total", "device port qp_type counter",
    "Hardware counters of the QP counter sets that have no owning process, closed ones included."};
inline constexpr Metric kNetdevStat{"rdma_netdev_stat_total", "device port netdev counter",
                                    "Selected ethtool counters of the port's network device."};
inline constexpr Metric kNetdevLevel{"rdma_netdev_level", "device port netdev counter",
                                     "Selected ethtool statistics that are levels."};

inline constexpr Metric kCollectorSuccess{"rdma_collector_success", "collector device",
                                          "1 if the collector's values are served, 0 if it failed. "
                                          "Absent where the kernel or device lacks the feature."};
inline constexpr Metric kCollectorDuration{"rdma_collector_duration_seconds", "collector device",
                                           "How long the collector's last finished run took."};
inline constexpr Metric kCollectorAge{"rdma_collector_age_seconds", "collector device",
                                      "Time since collection of the served values began. An "
                                      "expensive collector's result is kept between scrapes."};
inline constexpr Metric kCollectorErrors{"rdma_collector_errors_total", "collector device reason",
                                         "Runs that failed, wholly or in part."};
inline constexpr Metric kExporterDevices{"rdma_exporter_devices", "",
                                         "RDMA devices found and not excluded."};
inline constexpr Metric kExporterFoldedOwners{"rdma_exporter_folded_owners", "device",
                                              "Owners that are counted under [other]."};
inline constexpr Metric kExporterInfo{
    "rdma_exporter_info", "version revision source netns_mode",
    "Always 1. source is live or replay; netns_mode is shared or exclusive."};
inline constexpr Metric kOwnCpuSeconds{"process_cpu_seconds_total", "",
                                       "User and system CPU time of the exporter."};
inline constexpr Metric kOwnResidentBytes{"process_resident_memory_bytes", "",
                                          "Resident memory of the exporter."};
inline constexpr Metric kOwnOpenFds{"process_open_fds", "",
                                    "Open file descriptors of the exporter."};
inline constexpr Metric kOwnStartTime{"process_start_time_seconds", "",
                                      "When the exporter started, since the epoch."};

inline constexpr std::array kOfFindings = {&kFinding, &kFindingHistoryStart, &kConnectionFailures};
inline constexpr std::array kOfDevices = {&kDeviceInfo,  &kResourceCurrent,  &kResourceUnlisted,
                                          &kResourceMax, &kResourceCeiling,  &kMrCeilingBytes,
                                          &kFrmrHandles, &kFrmrPinnedHandles};
inline constexpr std::array kOfOwners = {
    &kProcessResources,      &kProcessUnusedResources, &kProcessQps,
    &kProcessCmIds,          &kProcessCqEntries,       &kProcessMrBytes,
    &kProcessImplicitOdpMrs, &kProcessUnsizedMrs,      &kProcessAgedMrs,
    &kProcessAgedMrBytes,    &kProcessHwStat,          &kProcessOdpStat};
inline constexpr std::array kOfLeaks = {&kLeakedResources, &kLeakObjectRate, &kLeakByteRate,
                                        &kLeakExhaustion};
inline constexpr std::array kOfWorkloads = {
    &kWorkloadInfo,          &kWorkloadProcesses,    &kWorkloadResources,
    &kWorkloadMrBytes,       &kWorkloadUnsizedMrs,   &kWorkloadPinnedBytes,
    &kWorkloadTransmitBytes, &kWorkloadReceiveBytes, &kWorkloadTransmitPackets,
    &kWorkloadReceivePackets};
inline constexpr std::array kOfProcesses = {
    &kProcessInfo,     &kProcessStartTime, &kProcessPinnedBytes, &kProcessMemlockLimit,
    &kProcessMappings, &kMappingsLimit,    &kProcessOpenFiles,   &kProcessOpenFilesLimit,
    &kMemoryUsed,      &kMemoryLimit,      &kCgroupCurrent,      &kCgroupMax,
    &kCgroupPeak,      &kCgroupEvents};
inline constexpr std::array kOfTracing = {
    &kVerbsFailures,   &kVerbsLastFailure,     &kVerbsLastHarm,    &kLeakSiteResources,
    &kWorkloadCreated, &kRegistrationDuration, &kProcessUntracked, &kTraceAttached,
    &kTraceLostEvents, &kTraceDroppedSamples};
inline constexpr std::array kOfPcie = {
    &kNumaNode,   &kPcieLanes,           &kPcieMaxLanes, &kPcieSpeed,     &kPcieMaxSpeed,
    &kPcieErrors, &kPcieUplinkBandwidth, &kPciFunction,  &kFirmwareErrors};
inline constexpr std::array kOfPorts = {&kPortInfo,
                                        &kPortState,
                                        &kPortPhysicalState,
                                        &kPortRate,
                                        &kPortBondedLinks,
                                        &kPortBondedLinksUp,
                                        &kPortRepresentor,
                                        &kPortMtu,
                                        &kPortGidType,
                                        &kPortGid,
                                        &kPortSwitchedOff,
                                        &kPortIpoibUp,
                                        &kPortTransmitBytes,
                                        &kPortReceiveBytes,
                                        &kPortTransmitPackets,
                                        &kPortReceivePackets,
                                        &kPortStat,
                                        &kPortStatSaturated,
                                        &kHwStat,
                                        &kHwEvents,
                                        &kHwLevel,
                                        &kHwStatEnabled,
                                        &kQpSets,
                                        &kQpSetBoundQps,
                                        &kQpSetStat,
                                        &kNetdevStat,
                                        &kNetdevLevel};
inline constexpr std::array kOfTheExporter = {
    &kCollectorSuccess, &kCollectorDuration,    &kCollectorAge, &kCollectorErrors,
    &kExporterDevices,  &kExporterFoldedOwners, &kExporterInfo, &kOwnCpuSeconds,
    &kOwnResidentBytes, &kOwnOpenFds,           &kOwnStartTime};

struct Group {
  std::string_view title;
  std::span<const Metric* const> members;
};

// Every metric, in the order of output.
inline constexpr auto kGroups = std::to_array<Group>({
    {"Findings", kOfFindings},
    {"Devices", kOfDevices},
    {"Owners", kOfOwners},
    {"Leaks", kOfLeaks},
    {"Workloads", kOfWorkloads},
    {"Processes and cgroups", kOfProcesses},
    {"Tracing", kOfTracing},
    {"PCIe", kOfPcie},
    {"Ports and counters", kOfPorts},
    {"The exporter", kOfTheExporter},
});

constexpr bool is_listed(const Metric& metric) {
  return std::ranges::any_of(kGroups, [&](const Group& group) {
    return std::ranges::count(group.members, metric.name, &Metric::name) > 0;
  });
}

}  // namespace rdma::metrics
