#include "tests/findings/story.hpp"

#include "collectors/counters/vendors.hpp"
#include "model/workloads.hpp"

namespace rdma {
namespace {

Owner app_with_memlock(std::optional<std::uint64_t> limit) {
  const ProcessDetails details{{.cgroup = "/slurm/job_42/step_0", .hpc_job = "42"}, 0, limit};
  return {.id = {OwnerId::Kind::process, kAppPid, 500},
          .comm = "app",
          .details = std::make_shared<ProcessDetails>(details)};
}

}  // namespace

MadeUpHost::MadeUpHost(int now, bool has_trouble) : minute(now), is_bad(has_trouble) {
  view.now = Time(std::chrono::minutes(600 + minute));
  view.unix_time = minute * 60;
  view.usage.start_time = 0;
  view.leak_window = std::chrono::hours(1);
  view.found_devices = true;
  view.trace.emplace();
  view.collectors = {{"devices", "", true}, {"process", "", true}};
  device();
}

DeviceView& MadeUpHost::device(const std::string& name) {
  const auto known = std::ranges::find(view.devices, name, &DeviceView::name);
  if (known != view.devices.end()) return *known;
  view.collectors.push_back({"info", name, true});
  view.collectors.push_back({"summary", name, true});
  return view.devices.emplace_back(DeviceView{.name = name,
                                              .identity = name,
                                              .info = DeviceInfo{.node_guid = name},
                                              .watched_seconds = 3600});
}

PortView& MadeUpHost::port(std::uint32_t state, const std::string& device_name) {
  std::vector<PortView>& ports = device(device_name).ports;
  ports = {{.number = 1, .state = state}};
  return ports[0];
}

void MadeUpHost::count(Counter::Source source, const std::string& name, double value,
                       const std::string& device_name) {
  Counter counter{.port = 1, .source = source, .name = name, .value = value};
  counter.event = event_of(counter);
  counter.fatality = fatality_of(counter);
  device(device_name).counters.push_back(counter);
}

void MadeUpHost::use(const std::string& resource, double current, double max) {
  device().use(resource) = {resource, current, max};
}

void MadeUpHost::cgroup(const std::string& path, double used, double limit) {
  CgroupView& one = view.cgroups.emplace_back(CgroupView{.path = path, .pids = {kAppPid}});
  one.current["d0"]["hca_object"] = static_cast<std::uint64_t>(used);
  one.limits["d0"]["hca_object"] = static_cast<std::uint64_t>(limit);
}

Owner& MadeUpHost::hold(const std::string& kind, double objects, std::uint8_t qp_state) {
  DeviceView& first = device();
  if (first.holders.empty()) first.holders.push_back({"d0", app_with_memlock({})});
  const Tally tally{static_cast<std::uint64_t>(objects)};
  Holder& holder = first.holders[0];
  holder.held[kind] =
      std::make_shared<Holding>(Holding{tally, {{Traits{.state = qp_state}, tally}}});
  holder.last_details = holder.owner.details;
  first.kinds.push_back(kind);
  return holder.owner;
}

void MadeUpHost::pin(double bytes, double limit) {
  Owner& owner = hold("pd", 1) = app_with_memlock(static_cast<std::uint64_t>(limit));
  owner.pinned_bytes = static_cast<std::uint64_t>(bytes);
}

LeakView& MadeUpHost::leak(const std::string& kind) {
  const Owner owner = hold("pd", 1);
  return device().leaks.emplace_back(LeakView{
      "d0", kind, owner, {.objects = 900, .objects_per_second = 0.25, .duration = 3600}, 1000});
}

HostView view_at(const Script& script, int minute, bool is_bad) {
  MadeUpHost host(minute, is_bad);
  script(host);
  host.view.workloads = workloads_of(host.view.ranked_holders());
  return std::move(host.view);
}

std::vector<JudgedView> play_script(const Script& script, int minutes, bool is_bad,
                                    JudgeSettings settings) {
  Judge judge(std::move(settings));
  std::vector<JudgedView> views;
  for (int minute = 0; minute <= minutes; ++minute)
    views.push_back(judge.judge(view_at(script, minute, is_bad)));
  return views;
}

std::vector<Story> all_stories() {
  std::vector<Story> all;
  for (const auto some : {stories_of_owners, stories_of_ports, stories_of_rails, stories_of_sight})
    std::ranges::move(some(), std::back_inserter(all));
  return all;
}

}  // namespace rdma
