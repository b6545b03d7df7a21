#pragma once

#include "base/error.hpp"
#include "model/collector_names.hpp"
#include "model/kinds.hpp"
#include "model/limits.hpp"
#include "model/meaning.hpp"
#include "model/odp_counters.hpp"
#include "model/pci.hpp"
#include "model/peer_book.hpp"
#include "model/set_counters.hpp"
#include "model/surroundings.hpp"
#include "model/trace/trace_view.hpp"

// The host as one scrape found it. Metrics, the page, the terminal and JSON all read this. Text is
// as the kernel or a user gave it, so each output must escape it.
namespace rdma {

// Counted and limited like a kind of object, as in --ceiling.
inline constexpr std::string_view kMrBytes = "mr_bytes";

// Explains the mark that a sum of bytes gets where it lacks some MRs.
inline constexpr std::string_view kUnsizedNote =
    "+ and MRs whose length the driver does not report";

inline constexpr std::string_view kDevxNote =
    "DEVX objects, such as UCX's QPs, are missing. They come from an exporter with --trace.";

// A share of fewer objects than this counts little in a holder's weight.
inline constexpr double kLeastObjects = 1000;

// From these fractions of a limit on, use is shown as a warning, and as bad.
inline constexpr double kHighUse = 0.8;
inline constexpr double kCriticalUse = 0.9;

struct Use {
  std::string resource;
  std::optional<double> current;
  std::optional<double> max;
  std::optional<double> ceiling;
  double unlisted = 0;  // made through DEVX; they count against the same maximum

  bool is_in_bytes() const { return resource == kMrBytes; }
  bool is_bound_by_ceiling() const { return ceiling && (!max || ceiling < max); }
  std::optional<double> limit() const { return is_bound_by_ceiling() ? ceiling : max; }
  std::optional<double> fraction() const {
    return current && limit() ? std::optional((*current + unlisted) / *limit()) : std::nullopt;
  }
};

// Each part is empty where it is not known.
struct DeviceInfo {
  std::string node_type;
  std::string protocol;
  std::string node_guid;
  std::string firmware;
  std::string driver;
  std::string board_id;
  std::string pci_address;
  std::string parent;
  std::string netns;
  std::string pci_id;  // VENDOR:DEVICE, which tells the model where there is no board id
};

// The memory keys that the kernel keeps ready for fast registration, summed over a device's pools.
struct FrmrPools {
  std::uint64_t pools = 0;
  std::uint64_t idle = 0;
  std::uint64_t in_use = 0;
  std::uint64_t pinned = 0;  // how many an administrator has exempted from ageing
};

// A GID by which other hosts can reach a RoCE port.
struct Gid {
  std::uint32_t index = 0;
  std::string address;  // as an IP address
  bool is_version_2 = false;
  std::string netdev;
  bool is_own = true;  // otherwise its netdev is in another namespace, such as a pod's

  bool is_ipv4() const { return address.find(':') == std::string::npos; }
};

struct PortView {
  std::uint32_t number = 0;
  std::optional<std::uint32_t> state;
  std::optional<std::uint32_t> physical_state;
  std::string link_layer;
  std::string netdev;
  std::optional<double> bytes_per_second;
  std::optional<std::size_t> bonded_links;  // over which it spreads its traffic
  std::optional<std::size_t> bonded_links_up;
  std::optional<std::uint32_t> mtu;  // of its netdev
  std::set<std::string> gid_types;
  bool is_representor = false;
  std::optional<std::uint64_t> carrier_losses;  // of its netdev
  std::optional<std::vector<Gid>> gids;         // absent unless it is RoCE, and they can be read
  std::optional<bool> is_ipoib_up;
  bool is_switched_off = false;  // by an administrator

  bool is_active() const { return state == 4U || state == 5U; }  // ACTIVE or ACTIVE_DEFER
  // The lower, the better it suits a job.
  auto rank_of(const Gid& gid) const {
    return std::tuple(!gid.is_own, gid.address.starts_with("169.254."), gid.netdev != netdev,
                      !gid.is_version_2, !gid.is_ipv4(), gid.index);
  }
  // The one that jobs should use. Null if it has none of its own.
  const Gid* best_gid() const;
};

struct Counter {
  enum class Source : std::uint8_t {
    transmit_bytes,
    receive_bytes,
    transmit_packets,
    receive_packets,
    port,
    driver,
    netdev,
  };
  // The last two are 1 or 0, and say something about the counter of that name.
  enum class Type : std::uint8_t { total, level, is_saturated, is_enabled };

  std::optional<std::uint32_t> port;  // absent for a counter of the whole device
  Source source = Source::driver;
  Type type = Type::total;
  std::string name;  // empty for traffic
  double value = 0;
  std::string netdev;
  std::optional<Meaning> event;
  std::optional<Fatality> fatality;
};

using Traffic = std::map<Counter::Source, double>;

// How a port binds new QPs to counter sets.
struct CounterMode {
  bool is_automatic = false;
  bool groups_by_pid = false;  // each thread gets a set of its own
};

// What one owner holds on one device.
struct Holder {
  std::string device;
  Owner owner;
  // Has each kind whose owners were read, with null where this owner holds none.
  std::map<std::string, std::shared_ptr<const Holding>, std::less<>> held;
  SetCounters::Totals counters;
  OdpCounters::Totals odp;
  std::map<std::string, std::uint64_t> untracked;  // by kind; only tracing sees them
  // The sum of its shares of each kind of object and of registered bytes, so that the top holder
  // of QPs ranks as high as the top holder of MRs.
  double weight = 0;

  // The same as the owner's, but they stay while the process collector fails.
  std::shared_ptr<const ProcessDetails> last_details;
  // Unless all were asked for, those with a QP in ERR and the first few others.
  std::vector<Connection> connections;
  bool has_more_connections = false;

  const Holding* holding(std::string_view kind) const;
  // Of a kind of object, or of kMrBytes. Absent if it could not be read.
  std::optional<double> amount(std::string_view resource) const;
  // The same, with the objects that only tracing sees, and 0 if it could not be read.
  double amount_with_unlisted(std::string_view resource) const;
  bool holds_objects() const;
  void add_untracked(const std::string& kind, std::uint64_t count);
  // MRs whose length the driver does not report, and which kMrBytes therefore lacks.
  std::uint64_t unsized_mrs() const;
};

// When a leak will reach the limit that binds first.
struct Exhaustion {
  std::string limit;
  double value = 0;  // of that limit
  double seconds = 0;
};

// One owner's leak of one kind of object on one device.
struct LeakView {
  std::string device;
  std::string kind;
  Owner owner;
  Leak leak;
  double held = 0;                       // all its objects of this kind, leaked or not
  bool has_bytes = false;                // whether the leak's sizes are the lengths of MRs
  std::optional<Exhaustion> exhaustion;  // absent if no limit is known
  std::vector<LeakSite> sites;           // the largest first; empty without tracing
  double unusable = 0;                   // of those that it holds: QPs in ERR, unused PDs and CQs
  std::vector<std::string> unseen_limits;
  std::string why_sites_are_missing;  // empty if nearly all leaked objects have one
};

// Why one owner's objects of one kind are no leak.
struct AcquittalView {
  OwnerId owner;
  std::string kind;
  Acquittal acquittal;
};

struct DeviceView {
  std::string name;
  std::string identity;  // stays the same through a rename
  std::vector<std::uint32_t> port_numbers;
  std::optional<DeviceInfo> info;
  std::optional<PcieLink> pcie;
  std::optional<FrmrPools> frmr_pools;
  std::vector<Use> uses;
  std::vector<PortView> ports;
  std::vector<Counter> counters;

  std::vector<std::string> kinds;  // those whose owners were read
  std::vector<Holder> holders;     // in the order of their ids
  bool has_untracked = false;      // whether the holders' untracked objects are known
  Motions motions;
  std::vector<LeakView> leaks;
  std::vector<AcquittalView> acquittals;  // without those whose objects came at only a few times
  double watched_seconds = 0;             // the history that its verdicts can draw on
  std::optional<std::vector<OwnedSet>> counter_sets;
  std::map<std::uint32_t, CounterMode> counter_modes;  // by port
  SetCounters::Totals unowned_counters;
  std::map<std::string, Traffic> traffic_by_workload;
  std::vector<ListedObject> objects;  // of the kind that the model was asked to list

  const Use* use_of(std::string_view resource) const;
  // Adds it if it is not there.
  Use& use(std::string_view resource);
  // Null if no limit is known.
  const Use* fullest() const;
  // Null if the owner holds nothing here.
  const Holder* holder(const OwnerId& owner) const;
  std::uint64_t unsized_mrs() const;
  bool is_irdma() const;
  bool is_mlx5() const { return info && info->driver.starts_with("mlx5"); }
};

// A cgroup with the rdma controller that an owner is in, directly or further down.
struct CgroupView {
  using Figures = std::map<std::string, std::map<std::string, std::uint64_t>>;  // device, resource

  std::string path;
  Figures current;
  Figures limits;
  // Since Linux 7.2. An event is named like "hca_object.alloc_fail".
  Figures peaks;
  Figures events;
  std::set<std::uint32_t> pids;
  // Those for which no cgroup further down has the controller.
  std::set<std::uint32_t> charged_pids;
};

// The totals of a job, a pod, a service, a kernel module, or all processes of one comm.
struct WorkloadView {
  // A sum is absent if one of its parts is unknown.
  using Amounts = std::map<std::string, std::optional<double>, std::less<>>;  // by resource
  struct OnDevice {
    Amounts amounts;
    std::uint64_t unsized_mrs = 0;
    std::map<std::string, std::uint64_t> untracked;
  };

  std::string name;  // printable
  // Each is empty unless all its processes agree.
  std::string hpc_job, name_space, pod, uid;
  std::set<std::uint32_t> pids;
  std::set<std::string> comms;
  std::optional<double> pinned_bytes = 0;
  std::optional<double> memlock_share;  // the highest of its processes'
  std::map<std::string, OnDevice> devices;
  double weight = 0;

  // Over all devices.
  std::optional<double> amount(std::string_view resource) const;
};

struct ExporterUsage {
  std::optional<double> cpu_seconds;
  std::optional<double> start_time;
  std::optional<double> resident_bytes;
  std::optional<double> open_descriptors;
};

using ErrorCounts = std::map<Reason, std::uint64_t>;

struct CollectorView {
  std::string_view name;
  std::string device;           // empty for a collector of the whole host
  std::optional<bool> success;  // absent where the kernel or device lacks the feature
  std::optional<double> duration;
  std::optional<double> age;
  ErrorCounts errors;
};

// Why a collector gave nothing or, if the fault is partial, not everything.
struct Fault {
  std::string_view collector;
  std::string device;
  Error error;
  bool is_partial = false;

  bool is_absent_feature() const { return error.reason == Reason::unsupported; }
  std::string description() const {
    return std::string(collector) + (device.empty() ? "" : " on " + device) + ": " + error.message;
  }
};

struct BuildInfo {
  std::string version;
  std::string revision;
};

struct HostView {
  BuildInfo build;
  bool is_replay = false;
  Duration leak_window{};
  Time now;
  std::optional<double> unix_time;  // absent in a replay
  bool is_whole = true;             // false if the scrape has left out some collectors
  std::vector<std::string_view> collectors_off;
  ErrorCounts rendering_errors;  // of earlier scrapes
  bool found_devices = false;    // false if it is not even known whether there are any
  std::string netns_mode;
  std::vector<DeviceView> devices;
  std::set<std::string> excluded_devices;
  std::vector<CgroupView> cgroups;
  PciBus pci;
  std::vector<OsLimit> os_limits;
  std::vector<MemoryKills> memory_kills;
  std::vector<Forecast> forecasts;      // the judge makes them
  std::vector<WorkloadView> workloads;  // the largest first
  Surroundings surroundings;
  ExporterUsage usage;
  std::optional<TraceView> trace;
  std::vector<CollectorView> collectors;
  std::vector<Fault> faults;

  std::string_view source() const { return is_replay ? "replay" : "live"; }
  const DeviceView* device(std::string_view name) const;
  bool has_result(std::string_view collector, std::string_view device) const;
  // Null if the collector has succeeded or has not run.
  const Fault* fault_of(std::string_view collector, std::string_view device) const;
  // Those that hold objects, on all devices, with the largest first.
  std::vector<const Holder*> ranked_holders() const;
  bool has_unsized_mrs() const;
  // Whether a process uses an mlx5 device whose untracked objects are not known.
  bool may_hide_devx_objects() const;
  // Those of which some holder has any, in alphabetical order.
  std::set<std::string> untracked_kinds() const;
  // A sentence for each table whose holders do not add up to the device's total.
  std::vector<std::string> disagreements() const;
};

}  // namespace rdma
