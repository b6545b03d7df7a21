#include "base/strings.hpp"
#include "collectors/processes/proc_text.hpp"
#include "collectors/processes/workload_names.hpp"
#include "collectors/registry.hpp"
#include "collectors/trace/names.hpp"
#include "host/trace/digest.hpp"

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

// Books one digest.
class Booking {
 public:
  Booking(const Context& context, TraceDigest& digest, WorkloadNames& names)
      : log_(context.trace), now_(context.host.now()), digest_(digest) {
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
      if (!site.frames.empty()) sites_[id] = log_.share(std::move(site));
    }
  }

  void add_counts() const {
    for (const TraceDigest::Creations& created : digest_.creations) add_creations(created);
    for (const TraceDigest::Failures& failed : digest_.failures) add_failures(failed);
  }

  void add_births() {
    for (const TraceDigest::Objects& born : digest_.births) {
      if (const SiteRef& site = sites_[born.site]) {
        log_.add_births(born.device, name_of_traced_kind(born.kind), site, born.ids, now_);
      }
    }
  }

  void set_untracked() {
    constexpr auto kNanosecondsInATick = static_cast<std::uint64_t>(1e9 / kTicksPerSecond);
    TraceLog::Untracked untracked;
    for (TraceDigest::Objects& some : digest_.untracked) {
      std::string kind = name_of_traced_kind(some.kind);
      if (nldev::find_table(kind) != nullptr) continue;
      untracked[some.device].push_back(
          {std::move(kind),
           {OwnerId::Kind::process, some.pid, some.started / kNanosecondsInATick},
           sites_[some.site],
           std::move(some.ids)});
    }
    log_.set_untracked(std::move(untracked));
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

  void add_failures(const TraceDigest::Failures& failed) const {
    const trace_note& note = failed.note;
    const auto names = name_failure(failed.call, failed.error, note.check);
    if (!names) return;
    FailedCalls calls{.verb = names->verb,
                      .error = names->error,
                      .cause = names->cause,
                      .count = failed.count,
                      .process = process_of(failed.caller, failed.pid),
                      .time = static_cast<double>(failed.milliseconds) / 1e3};
    calls.process.uid = failed.uid;
    calls.workload = calls.process.workload_name();
    if (note.asked > 0) calls.asked_bytes = note.asked;
    if (note.check == TRACE_CHECK_MEMLOCK || note.level > 0) {
      calls.used = note.used;
      calls.limit = note.limit;
      calls.limiting_cgroup =
          ancestor_at(rdma_cgroup_of(digest_.places[failed.caller.place]).path, note.level);
    }
    const std::uint32_t device = failed.caller.device;
    const bool has_device = device != static_cast<std::uint32_t>(TRACE_NO_DEVICE);
    log_.add_failures(has_device ? std::optional(device) : std::nullopt, std::move(calls), now_);
  }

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
    context.trace.set_status(features, digest->lost_events);
    if (std::ranges::none_of(features, &TraceFeature::is_attached)) {
      return fail(Reason::failed,
                  "nothing is traced" + (features.empty() ? "" : ": " + features[0].obstacle));
    }
    // A replay repeats the last answer where a pass has none.
    if (std::exchange(sequence_, digest->sequence) == digest->sequence) return Report();
    Booking booking(context, *digest, names_);
    booking.add_counts();
    booking.add_births();
    const auto objects = std::ranges::find(features, kObjectsFeature, &TraceFeature::name);
    if (objects != features.end() && objects->is_attached()) booking.set_untracked();
    std::set<std::string> running;
    for (const Owner& process : context.processes.running())
      running.insert(process.workload_name());
    context.trace.expire(running, context.host.now());
    return Report();
  }

 private:
  std::uint64_t sequence_ = 0;
  WorkloadNames names_;
};

}  // namespace

std::unique_ptr<Collector> make_trace_collector() { return std::make_unique<TraceCollector>(); }

}  // namespace rdma
