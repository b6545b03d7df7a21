#include "exporter/views/top/rates.hpp"

#include <algorithm>

#include "collectors/counters/traffic.hpp"

namespace rdma::topview {
namespace {

// What a view says of a device's counters only by way of other counters.
class Origins {
 public:
  explicit Origins(const DeviceView& device) {
    std::map<std::uint32_t, NamedValues> of_driver;
    for (const Counter& counter : device.counters) {
      if (!counter.port) continue;
      if (counter.source == Counter::Source::driver) {
        of_driver[*counter.port].push_back({counter.name, 0});
      } else if (counter.type == Counter::Type::is_saturated && counter.value != 0) {
        saturated_.emplace(counter.port, counter.source, counter.name);
        for (const Counter& traffic : traffic_in({{counter.name, 0}}, *counter.port)) {
          saturated_.emplace(traffic.port, traffic.source, "");
        }
      }
    }
    for (const auto& [port, counters] : of_driver) {
      for (const Counter& traffic : traffic_in(counters, port)) {
        drivers_traffic_.emplace(port, traffic.source);
      }
    }
  }

  std::string_view collector_of(const Counter& counter) const {
    if (counter.source == Counter::Source::netdev) return "netdev";
    const bool is_drivers = counter.source == Counter::Source::driver ||
                            drivers_traffic_.contains({counter.port, counter.source});
    return is_drivers ? "hw_counters" : "port_counters";
  }

  bool is_saturated(const Counter& counter) const {
    return collector_of(counter) == "port_counters" &&
           saturated_.contains({counter.port, counter.source, counter.name});
  }

 private:
  using Port = std::optional<std::uint32_t>;

  std::set<std::pair<Port, Counter::Source>> drivers_traffic_;
  std::set<std::tuple<Port, Counter::Source, std::string>> saturated_;
};

}  // namespace

Rates::Key Rates::key_of(const DeviceView& device, const Counter& counter) {
  return {device.identity, counter.port, counter.source, counter.name, counter.netdev};
}

Rates::Reading Rates::Reading::after(const Reading& before) const {
  // An expensive collector rests, and scrapes get its last result again. That is no standstill.
  const bool is_same_run = run_duration == before.run_duration && run_age > before.run_age;
  if (value == before.value && (is_same_run || at <= before.at)) return before;
  Reading next = *this;
  // A counter that falls and then returns was misread, and its return is no traffic.
  const bool has_returned = before.fell_from && value >= *before.fell_from;
  if (value < before.value) {
    next.fell_from = before.value;
  } else if (!has_returned && at > before.at) {
    next.rate = (value - before.value) / Seconds(at - before.at).count();
  }
  return next;
}

void Rates::add(const HostView& view, Time now) {
  std::map<std::pair<std::string_view, std::string_view>, Reading> runs;  // by device, collector
  for (const CollectorView& run : view.collectors) {
    const Seconds since_middle(run.age.value_or(0) - run.duration.value_or(0) / 2);
    runs[{run.device, run.name}] = {.at = now - std::chrono::round<Duration>(since_middle),
                                    .run_duration = run.duration,
                                    .run_age = run.age};
  }
  std::map<Key, Reading> readings;
  for (const DeviceView& device : view.devices) {
    const Origins origins(device);
    for (const Counter& counter : device.counters) {
      if (counter.type != Counter::Type::total || origins.is_saturated(counter)) continue;
      const auto run = runs.find({device.name, origins.collector_of(counter)});
      Reading reading = run != runs.end() ? run->second : Reading{.at = now};
      reading.value = counter.value;
      Key key = key_of(device, counter);
      const auto before = readings_.find(key);
      readings[std::move(key)] =
          before != readings_.end() ? reading.after(before->second) : reading;
    }
  }
  readings_ = std::move(readings);
}

std::optional<double> Rates::of(const DeviceView& device, const Counter& counter) const {
  const auto found = readings_.find(key_of(device, counter));
  return found != readings_.end() ? found->second.rate : std::nullopt;
}

}  // namespace rdma::topview
