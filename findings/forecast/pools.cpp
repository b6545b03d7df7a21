#include "findings/forecast/pools.hpp"

#include "findings/forecast/policy.hpp"
#include "model/workloads.hpp"

namespace rdma {
namespace {

class PoolFinder {
 public:
  PoolFinder(const HostView& view, History& history)
      : view_(view),
        history_(history),
        step_(ForecastPolicy::least_seconds(Seconds(view.leak_window).count()) / 12) {}

  std::vector<Pool> find() && {
    for (const DeviceView& device : view_.devices) {
      add_device(device);
      note_processes(device);
    }
    for (const CgroupUse& use : cgroup_uses(view_)) add_cgroup(use);
    for (auto& [pid, process] : processes_) add_memlock(process);
    for (const OsLimit& limit : view_.os_limits) {
      if (limit.is_seen()) limit.name == limit::kMemory ? add_memory(limit) : add_count(limit);
    }
    return std::move(pools_);
  }

 private:
  struct Process {
    const Holder* largest = nullptr;
    double bytes = 0;
    double contexts = 0;
    bool leaks = false;
    const LevelHistory* pinned = nullptr;
    const LevelHistory* registered = nullptr;
  };

  static HistoryKey key_of(const OwnerId& owner) {
    return HistoryKey().with(owner.pid, owner.start_ticks.value_or(0), owner.module);
  }
  const LevelHistory* note(HistoryKey key, double level) {
    return &history_.note_level(key, level, step_);
  }
  static bool is_worth_watching(double used, double max) {
    return used >= kForecastPolicy.share_worth_watching * max;
  }

  Pool& add(HistoryKey key, Forecast forecast) {
    const LevelHistory* const level = note(key, forecast.used);
    return pools_.emplace_back(Pool{std::move(forecast), key, level});
  }

  void add_draw(Pool& pool, const Holder& holder, std::string_view resource, double amount) {
    if (holder.owner.id.is_unnamed() || amount == 0) return;
    const HistoryKey key = key_of(holder.owner.id).with(holder.device, pool.forecast.resource);
    pool.draws.push_back({&holder, resource, note(key, amount)});
  }

  void add_device(const DeviceView& device) {
    for (const Use& use : device.uses) {
      if (use.limit() <= 0.0) continue;
      // The kernel counts no address handles or memory windows, but tracing does.
      double used = use.current.value_or(0) + use.unlisted;
      for (const Holder& holder : device.holders) {
        if (!use.current) used += holder.amount_with_unlisted(use.resource);
      }
      if (used == 0 || (!is_worth_watching(used, *use.limit()) && device.leaks.empty())) continue;
      Pool& pool = add(HistoryKey().with(limit::kDevice, device.name, use.resource),
                       {limit::kDevice, device.name, use.resource, {}, used, *use.limit()});
      if (!is_worth_watching(used, *use.limit())) continue;
      for (const Holder& holder : device.holders)
        add_draw(pool, holder, use.resource, holder.amount_with_unlisted(use.resource));
    }
  }

  // The first is the kind of which it holds the most.
  static std::pair<std::string_view, double> charge_of(const Holder& holder, std::string_view as) {
    std::pair<std::string_view, double> charge;
    double most = 0;
    const auto count = [&](std::string_view kind, double objects) {
      if (kind_of_object(kind).charged_as != as) return;
      charge.second += objects;
      if (objects > most) std::tie(charge.first, most) = std::pair(kind, objects);
    };
    for (const auto& [kind, holding] : holder.held) count(kind, holder.amount(kind).value_or(0));
    for (const auto& [kind, objects] : holder.untracked) count(kind, static_cast<double>(objects));
    return charge;
  }

  void add_cgroup(const CgroupUse& use) {
    Pool& pool =
        add(HistoryKey().with(use.cgroup.path, use.device, use.resource),
            {limit::kCgroup, use.device, use.resource, use.cgroup.path, use.used, use.limit});
    const DeviceView* const device = view_.device(use.device);
    if (device == nullptr) return;
    for (const Holder& holder : device->holders) {
      if (!use.cgroup.pids.contains(holder.owner.id.pid)) continue;
      const auto [kind, objects] = charge_of(holder, use.resource);
      add_draw(pool, holder, kind, objects);
    }
  }

  void note_processes(const DeviceView& device) {
    for (const Holder& holder : device.holders) {
      if (!holder.owner.id.is_process()) continue;
      Process& process = processes_[holder.owner.id.pid];
      const double bytes = holder.amount(kMrBytes).value_or(0);
      // Like amounts on several devices must not make the choice flicker.
      if (process.largest == nullptr || bytes > 2 * process.largest->amount(kMrBytes).value_or(0))
        process.largest = &holder;
      process.bytes += bytes;
      process.contexts += holder.amount(kContext.name).value_or(0);
    }
    for (const LeakView& leak : device.leaks) {
      if (const auto found = processes_.find(leak.owner.id.pid); found != processes_.end())
        found->second.leaks = true;
    }
  }

  void add_memlock(Process& process) {
    const Owner& owner = process.largest->owner;
    if (!owner.pinned_bytes) return;
    const auto pinned = static_cast<double>(*owner.pinned_bytes);
    const HistoryKey key = key_of(owner.id).with(limit::kMemlock);
    process.pinned = note(key, pinned);
    process.registered = note(key.with(kMrBytes), std::max(pinned, process.bytes));
    if (!owner.memlock_share()) return;
    const auto max = static_cast<double>(*owner.details->memlock_limit);
    if (!process.leaks && !is_worth_watching(pinned, max)) return;
    add(key, {.limit = limit::kMemlock, .used = pinned, .max = max})
        .draws.push_back({process.largest, kMrBytes, process.pinned});
  }

  void add_memory(const OsLimit& limit) {
    Pool& pool = add(HistoryKey().with(limit.name, limit.cgroup),
                     {limit.name, {}, {}, limit.cgroup, *limit.used, *limit.max});
    const auto add_process = [&](const Process& process) {
      const Owner& owner = process.largest->owner;
      if (process.registered == nullptr || !owner.resident_bytes) return;
      const LevelHistory* const resident =
          note(key_of(owner.id).with(limit.name), static_cast<double>(*owner.resident_bytes));
      pool.draws.push_back(
          {process.largest, kMrBytes, resident, process.registered, process.pinned});
    };
    const auto is_growing = [](const Process& one) {
      return one.leaks || (one.registered != nullptr && one.registered->has_moved());
    };
    for (const std::uint32_t pid : limit.pids) {
      const auto found = processes_.find(pid);
      if (found != processes_.end() && is_growing(found->second)) add_process(found->second);
    }
    if (!limit.pids.empty()) return;
    for (const auto& [pid, process] : processes_) {
      if (is_growing(process)) add_process(process);
    }
  }

  // Each context holds a descriptor, and with ibv_fork_init() each MR splits a mapping.
  void add_count(const OsLimit& limit) {
    const auto found = processes_.find(limit.pids.at(0));
    if (found == processes_.end()) return;
    const Process& process = found->second;
    if (!process.leaks && !is_worth_watching(*limit.used, *limit.max)) return;
    const HistoryKey key = key_of(process.largest->owner.id).with(limit.name);
    const bool is_of_files = limit.name == limit::kOpenFiles;
    const LevelHistory* const cause =
        is_of_files ? note(key.with(kContext.name), process.contexts) : process.registered;
    if (cause == nullptr) return;
    Pool& pool = add(key, {.limit = limit.name, .used = *limit.used, .max = *limit.max});
    pool.draws.push_back(
        {process.largest, is_of_files ? kContext.name : kMr.name, pool.level, cause});
  }

  const HostView& view_;
  History& history_;
  const double step_;
  std::map<std::uint32_t, Process> processes_;
  std::vector<Pool> pools_;
};

}  // namespace

std::vector<Pool> watch_pools(const HostView& view, History& history) {
  return PoolFinder(view, history).find();
}

}  // namespace rdma
