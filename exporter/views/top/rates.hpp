#pragma once

#include "model/view.hpp"

namespace rdma::topview {

// Turns the counters of successive views into rates.
class Rates {
 public:
  // `now` is when the view's scrape ended.
  void add(const HostView& view, Time now);
  // Per second, for a counter of the last view. Absent after its first reading, after a reset, and
  // while it is saturated.
  std::optional<double> of(const DeviceView& device, const Counter& counter) const;

 private:
  // The device's identity, and the counter's port, source, name and netdev.
  using Key = std::tuple<std::string, std::optional<std::uint32_t>, Counter::Source, std::string,
                         std::string>;

  struct Reading {
    double value = 0;
    Time at;
    std::optional<double> run_duration;
    std::optional<double> run_age;
    std::optional<double> fell_from;
    std::optional<double> rate;

    Reading after(const Reading& before) const;
  };

  static Key key_of(const DeviceView& device, const Counter& counter);

  std::map<Key, Reading> readings_;
};

}  // namespace rdma::topview
