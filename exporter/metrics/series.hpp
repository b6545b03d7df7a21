#pragma once

#include <prometheus/metric_family.h>

#include <algorithm>
#include <map>
#include <optional>

#include "exporter/metrics/catalog.hpp"
#include "model/trace/trace_view.hpp"

namespace rdma {

// Label values in the metric's order. An empty one is left out of the output.
using Labels = std::vector<std::string>;
using MetricFamilies = std::vector<prometheus::MetricFamily>;

inline std::string label_of(std::string_view text) { return std::string(text); }
inline std::string label_of(std::optional<std::uint32_t> number) {
  return number ? std::to_string(*number) : "";
}

struct Sample {
  const Metric* metric = nullptr;
  Labels labels;
  double value = 0;
  const Histogram* histogram = nullptr;
};

// Samples whose first `kLeading` labels are still empty. A sample with the wrong number of labels,
// or of a metric that is not in the catalog, does not compile.
template <std::size_t kLeading>
class SampleList {
 public:
  template <const Metric& kMetric, typename Number, typename... Values>
  requires(kLeading + sizeof...(Values) == kMetric.label_count() &&
           metrics::is_listed(kMetric)) void add(const Number& value, const Values&... labels) {
    if (const std::optional<double> known = value) {
      Labels all;
      all.reserve(kMetric.label_count());
      all.resize(kLeading);
      (all.push_back(label_of(labels)), ...);
      samples_.push_back({&kMetric, std::move(all), *known});
    }
  }

  // Fills in the last of each sample's empty labels.
  template <typename... Values>
  void add_all(SampleList<kLeading + sizeof...(Values)> more, const Values&... labels) {
    const Labels leading{label_of(labels)...};
    for (Sample& sample : more.samples()) {
      std::ranges::copy(leading, sample.labels.begin() + kLeading);
      samples_.push_back(std::move(sample));
    }
  }

  std::vector<Sample>& samples() { return samples_; }

 private:
  std::vector<Sample> samples_;
};

using Samples = SampleList<0>;

// In the catalog's order, with each family's series sorted, unique and printable.
MetricFamilies families_of(Samples samples);

}  // namespace rdma
