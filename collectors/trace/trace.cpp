#include <sys/wait.h>

#include "base/strings.hpp"
#include "collectors/processes/proc_text.hpp"
#include "collectors/processes/workload_names.hpp"
#include "collectors/registry.hpp"
#include "collectors/trace/harm.hpp"
#include "collectors/trace/incidents.hpp"
#include "collectors/trace/names.hpp"
#include "host/trace/arguments.hpp"
#include "host/trace/digest.hpp"
#include "netlink/devices.hpp"

namespace rdma {
namespace {

static_assert(Histogram::kBuckets == TRACE_BUCKETS);

// Empty if the path is not known to that level.
std::string ancestor_at(const std::string& path, std::size_t level) {
  const auto names = split(path, '/');
  std::string ancestor;
  // A path of the greatest length may have lost its outer names.
  if (level > names.size() || names.size() >= TRACE_CGROUP_LEVELS) return ancestor;
  for (const std::string_view name : std::span(names).first(level))
    ancestor.append("/").append(name);
  return ancestor;
}

OwnerId creator_of(const TraceDigest::Objects& objects) {
  constexpr auto kNanosecondsInATick = static_cast<std::uint64_t>(1e9 / kTicksPerSecond);
  return {OwnerId::Kind::process, objects.pid, objects.started / kNanosecondsInATick};
}

// Books one digest.
class Booking {
 public:
  Booking(const Context& context, TraceDigest& digest, WorkloadNames& names)
      : host_(context.host), log_(context.trace), now_(context.host.now()), digest_(digest) {
    std::vector<CgroupWorkload> found;
    found.reserve(digest.places.size());
    for (const std::string& place : digest.places) {
      found.push_back(workload_of_process(place, context.settings.job_pattern));
    }
    for (Workload& workload : names.complete(context.host, found)) {
      places_.push_back(
          std::make_shared<const ProcessDetails>(ProcessDetails{std::move(workload)}));
    }
    for (CallSite& site : digest.sites) {
      const std::uint64_t id = site.id;
      // A capture can hold whole paths.
      for (CallFrame& frame : site.frames) frame.drop_directories();
      if (!site.frames.empty()) sites_[id] = log_.share(std::move(site));
    }
  }

  void add_counts() const {
    for (const TraceDigest::Creations& created : digest_.creations) add_creations(created);
    for (const TraceDigest::Failures& failed : digest_.failures) {
      if (auto calls = describe(failed)) log_.add_failures(std::move(*calls), now_);
    }
    for (const TraceDigest::OpenFailure* open : harmful_failures(digest_)) add_harm(*open);
  }

  void add_births() {
    for (const TraceDigest::Objects& born : digest_.births) {
      log_.add_births(born.device, name_of_traced_kind(born.kind),
                      {creator_of(born), sites_[born.site]}, born.ids, now_);
    }
  }

  // A process that has run for a while is known, and tracing has the place of any other.
  void add_connections(const ProcessTable& processes) const {
    for (TraceDigest::ConnectedQps& some : digest_.connected)
      log_.add_connected(
          some.device, {{some.peer, {}, some.gid_index}, some.pid, std::move(some.numbers)}, now_);
    if (digest_.incidents.empty()) return;
    const std::vector<Owner> running = processes.running();
    for (const TraceDigest::Incidents& traced : digest_.incidents) {
      auto incident = describe_incident(traced, now_);
      if (!incident) continue;
      const auto known = std::ranges::lower_bound(running, traced.pid, {},
                                                  [](const Owner& one) { return one.id.pid; });
      if (traced.pid == 0) {
        incident->owner = processes.find(OwnerId::of_module(traced.caller.comm));
      } else {
        const bool is_known =
            known != running.end() && known->id.pid == traced.pid && known->details;
        incident->owner = is_known ? *known : process_of(traced.caller, traced.pid);
      }
      log_.add_incident(std::move(*incident));
    }
  }

  void set_untracked() {
    TraceLog::Untracked untracked;
    for (TraceDigest::Objects& some : digest_.untracked) {
      std::string kind = name_of_traced_kind(some.kind);
      if (nldev::find_table(kind) != nullptr) continue;
      untracked[some.device].push_back(
          {std::move(kind), creator_of(some), sites_[some.site], std::move(some.ids)});
    }
    log_.set_untracked(std::make_shared<const TraceLog::Untracked>(std::move(untracked)));
  }

 private:
  Owner process_of(const TraceDigest::Caller& caller, std::uint32_t pid = 0) const {
    return {
        .id = {OwnerId::Kind::process, pid}, .comm = caller.comm, .details = places_[caller.place]};
  }

  void add_creations(const TraceDigest::Creations& created) const {
    const std::uint32_t device = created.caller.device;
    log_.add_creations(device,
                       {.workload = process_of(created.caller).workload_name(),
                        .kind = name_of_traced_kind(created.kind),
                        .count = created.count},
                       now_);
    if (created.buckets.empty()) return;
    Histogram times{.seconds = static_cast<double>(created.nanoseconds) / 1e9};
    std::ranges::copy(created.buckets, times.counts.begin());
    log_.add_registration_times(device, times, now_);
  }

  // Version 1 of the digest has only the device's index.
  std::string device_of(const TraceDigest::Failures& failed) const {
    const std::uint32_t index = failed.caller.device;
    if (!failed.device.empty() || index == static_cast<std::uint32_t>(TRACE_NO_DEVICE))
      return failed.device;
    const auto devices = nldev::list_devices(host_).value_or(std::vector<nldev::Device>());
    const auto found = std::ranges::find(devices, index, &nldev::Device::index);
    return found != devices.end() ? found->name : "";
  }

  std::optional<FailedCalls> describe(const TraceDigest::Failures& failed) const {
    const trace_note& note = failed.note;
    const auto names = name_failure(failed.call, failed.error, note.check);
    if (!names) return std::nullopt;
    FailedCalls calls{.device = device_of(failed),
                      .verb = names->verb,
                      .error = names->error,
                      .cause = names->cause,
                      .count = failed.count,
                      .process = process_of(failed.caller, failed.pid),
                      .time = static_cast<double>(failed.milliseconds) / 1e3,
                      .arguments = failed.arguments};
    calls.is_followed = digest_.follows_failures;
    calls.process.uid = failed.uid;
    calls.workload = calls.process.workload_name();
    if (note.asked > 0) calls.asked_bytes = note.asked;
    if (note.check == TRACE_CHECK_MEMLOCK || note.level > 0) {
      calls.used = note.used;
      calls.limit = note.limit;
      calls.limiting_cgroup =
          ancestor_at(cgroup_of(digest_.places[failed.caller.place], "rdma").path, note.level);
    }
    if (note.check == TRACE_CHECK_NETWORK) {
      calls.peer = address_of_gid(note.peer);
      calls.gid_index = note.gid_index;
    }
    if (note.status != 0) {
      calls.firmware_opcode = note.opcode;
      calls.firmware_status = note.status;
      calls.firmware_syndrome = note.syndrome;
    }
    return calls;
  }

  void add_harm(const TraceDigest::OpenFailure& open) const {
    FailedCalls call = describe(open.last).value();
    call.harm_time = call.time;
    if (open.wait_status) {
      const auto status = static_cast<int>(*open.wait_status);
      if (WIFEXITED(status)) call.exit_status = WEXITSTATUS(status);
      if (WIFSIGNALED(status)) call.signal = WTERMSIG(status);
    }
    log_.add_harm(std::move(call), now_);
  }

  Host& host_;
  TraceLog& log_;
  const Time now_;
  TraceDigest& digest_;
  std::vector<std::shared_ptr<const ProcessDetails>> places_;
  std::map<std::uint64_t, SiteRef> sites_;
};

class TraceCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    auto digest = context.host.answer({Operation::trace}).and_then(decode_digest);
    if (!digest) return fail(digest.error());
    const std::vector<TraceFeature>& features = digest->features;
    context.trace.set_status(features, digest->lost_events, digest->dropped_samples);
    // A replay repeats the last answer where a pass has none.
    if (std::exchange(sequence_, digest->sequence) != digest->sequence) book(context, *digest);
    return report_on(features);
  }

 private:
  void book(const Context& context, TraceDigest& digest) {
    Booking booking(context, digest, names_);
    booking.add_counts();
    booking.add_births();
    booking.add_connections(context.processes);
    const auto objects = std::ranges::find(digest.features, kObjectsFeature, &TraceFeature::name);
    if (objects != digest.features.end() && objects->is_attached()) {
      booking.set_untracked();
    } else {
      context.trace.set_untracked(nullptr);
    }
    std::set<std::string> running;
    for (const Owner& process : context.processes.running())
      running.insert(process.workload_name());
    context.trace.expire(running, context.host.now());
  }

  static Result<Report> report_on(const std::vector<TraceFeature>& features) {
    const auto failures = std::ranges::find(features, kFailuresFeature, &TraceFeature::name);
    if (failures == features.end() || failures->is_attached()) return Report();
    if (failures->is_waiting) return fail(Reason::unsupported, failures->obstacle);
    if (std::ranges::none_of(features, &TraceFeature::is_attached)) {
      return fail(Reason::failed, "nothing is traced: " + failures->obstacle);
    }
    Report report;
    report.problems.push_back(
        {Reason::failed, "failed calls are not traced: " + failures->obstacle});
    report.is_incomplete = true;
    return report;
  }

  std::uint64_t sequence_ = 0;
  WorkloadNames names_;
};

}  // namespace

std::unique_ptr<Collector> make_trace_collector() { return std::make_unique<TraceCollector>(); }

}  // namespace rdma
