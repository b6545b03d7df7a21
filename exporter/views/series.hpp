#pragma once

#include <map>

#include "base/strings.hpp"
#include "exporter/scrape/snapshot.hpp"

namespace rdma {

using LabelMap = std::map<std::string, std::string, std::less<>>;

// Empty if it is not there.
inline std::string label_in(const LabelMap& labels, std::string_view name) {
  const auto found = labels.find(name);
  return found != labels.end() ? found->second : "";
}

// One series of a snapshot, as the views read it.
struct Series {
  LabelMap labels;
  double value = 0;

  std::string operator[](std::string_view name) const { return label_in(labels, name); }
  std::optional<std::uint32_t> number(std::string_view name) const {
    return parse_number<std::uint32_t>((*this)[name]);
  }
};

inline std::vector<Series> series_of(const Snapshot& snapshot, const Metric& metric) {
  std::vector<Series> found;
  for (const prometheus::MetricFamily& family : snapshot.families) {
    if (family.name != metric.name) continue;
    for (const prometheus::ClientMetric& one : family.metric) {
      Series& series = found.emplace_back();
      series.value = metric.is_counter() ? one.counter.value : one.gauge.value;
      for (const auto& label : one.label) series.labels.emplace(label.name, label.value);
    }
  }
  return found;
}

}  // namespace rdma
