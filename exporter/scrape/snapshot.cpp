#include "exporter/scrape/snapshot.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/strings.hpp"
#include "collectors/metrics.hpp"
#include "exporter/formats/printable.hpp"

namespace rdma {

void SnapshotBuilder::add(std::initializer_list<std::string_view> leading, const Sample& sample) {
  Row& row = rows_[sample.metric].emplace_back();
  row.value = sample.value;
  row.labels.reserve(leading.size() + sample.labels.size());
  for (const std::string_view label : leading) row.labels.push_back(printable(label));
  for (const std::string& label : sample.labels) row.labels.push_back(printable(label));
}

void SnapshotBuilder::add(std::initializer_list<std::string_view> leading, const Samples& samples) {
  for (const Sample& sample : samples) add(leading, sample);
}

void SnapshotBuilder::add(const Metric& metric, std::initializer_list<std::string_view> labels,
                          double value) {
  add(labels, Sample{&metric, {}, value});
}

prometheus::MetricFamily SnapshotBuilder::family_of(const Metric& metric, std::vector<Row> rows) {
  // Drivers repeat names, and two odd names may print alike. The first of them is kept.
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Row& left, const Row& right) { return left.labels < right.labels; });
  const auto is_same = [](const Row& left, const Row& right) {
    return left.labels == right.labels;
  };
  rows.erase(std::unique(rows.begin(), rows.end(), is_same), rows.end());

  const auto names = split(metric.labels, ' ');
  prometheus::MetricFamily family;
  family.name = metric.name;
  family.help = metric.help;
  family.type =
      metric.is_counter() ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
  family.metric.reserve(rows.size());
  for (Row& row : rows) {
    if (row.labels.size() != names.size()) throw std::logic_error(family.name + ": wrong labels");
    prometheus::ClientMetric& series = family.metric.emplace_back();
    (metric.is_counter() ? series.counter.value : series.gauge.value) = row.value;
    series.label.reserve(names.size());
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (row.labels[at].empty()) continue;
      series.label.push_back({std::string(names[at]), std::move(row.labels[at])});
    }
    row.labels = Labels();
  }
  return family;
}

Snapshot SnapshotBuilder::build() && {
  Snapshot snapshot;
  snapshot.found_devices = rows_.contains(&metrics::kExporterDevices);
  for (const metrics::Group& group : metrics::groups()) {
    for (const Metric* metric : group.members) {
      if (auto node = rows_.extract(metric)) {
        snapshot.families.push_back(family_of(*metric, std::move(node.mapped())));
      }
    }
  }
  if (!rows_.empty()) throw std::logic_error("a metric is in no group");
  return snapshot;
}

}  // namespace rdma
