#include "exporter/metrics/series.hpp"

#include <algorithm>
#include <cmath>

#include "base/printable.hpp"
#include "base/strings.hpp"

namespace rdma {
namespace {

prometheus::ClientMetric::Histogram buckets_of(const Histogram& times) {
  prometheus::ClientMetric::Histogram histogram;
  histogram.sample_sum = times.seconds;
  for (std::size_t at = 0; at < Histogram::kBuckets; ++at) {
    histogram.sample_count += times.counts[at];
    histogram.bucket.push_back(
        {histogram.sample_count, at + 1 < Histogram::kBuckets ? Histogram::end_of(at) : HUGE_VAL});
  }
  return histogram;
}

prometheus::MetricFamily family_of(const Metric& metric, std::vector<Sample*> samples) {
  // Drivers repeat names, and two odd names may print alike. The first of them is kept.
  if (!std::ranges::is_sorted(samples, {}, &Sample::labels)) {
    std::ranges::stable_sort(samples, {}, &Sample::labels);
  }
  samples.erase(std::unique(samples.begin(), samples.end(),
                            [](auto* one, auto* other) { return one->labels == other->labels; }),
                samples.end());

  const auto names = split(metric.labels, ' ');
  prometheus::MetricFamily family;
  family.name = metric.name;
  family.help = metric.help;
  family.type =
      metric.is_counter() ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
  if (metric.is_histogram) family.type = prometheus::MetricType::Histogram;
  family.metric.reserve(samples.size());
  for (Sample* const sample : samples) {
    prometheus::ClientMetric& series = family.metric.emplace_back();
    (metric.is_counter() ? series.counter.value : series.gauge.value) = sample->value;
    if (metric.is_histogram) series.histogram = buckets_of(*sample->histogram);
    series.label.reserve(names.size());
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (sample->labels[at].empty()) continue;
      series.label.push_back({std::string(names[at]), std::move(sample->labels[at])});
    }
    sample->labels = Labels();
  }
  return family;
}

}  // namespace

MetricFamilies families_of(Samples samples) {
  std::map<const Metric*, std::vector<Sample*>> by_metric;
  for (Sample& sample : samples.samples()) {
    for (std::string& label : sample.labels) {
      if (!is_plain_ascii(label)) label = printable(label);
    }
    by_metric[sample.metric].push_back(&sample);
  }
  MetricFamilies families;
  for (const metrics::Group& group : metrics::kGroups) {
    for (const Metric* metric : group.members) {
      if (auto node = by_metric.extract(metric)) {
        families.push_back(family_of(*metric, std::move(node.mapped())));
      }
    }
  }
  return families;
}

}  // namespace rdma
