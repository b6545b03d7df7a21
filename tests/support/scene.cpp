#include "tests/support/scene.hpp"

#include "host/files.hpp"

namespace rdma {
namespace {

std::string label_in(const prometheus::ClientMetric& series, const std::string& name) {
  for (const auto& label : series.label) {
    if (label.name == name) return label.value;
  }
  return {};
}

}  // namespace

Sums View::sum_by(std::string_view metric, const std::string& label, const Selector& where) const {
  Sums sums;
  for (const prometheus::MetricFamily& family : families_) {
    if (family.name != metric) continue;
    for (const prometheus::ClientMetric& series : family.metric) {
      const auto matches = [&](const auto& one) {
        return label_in(series, one.first) == one.second;
      };
      if (!std::all_of(where.begin(), where.end(), matches)) continue;
      sums[label_in(series, label)] += series.gauge.value + series.counter.value;
    }
  }
  return sums;
}

std::optional<double> View::sum(std::string_view metric, const Selector& where) const {
  const Sums sums = sum_by(metric, "", where);
  return sums.empty() ? std::nullopt : std::optional(sums.begin()->second);
}

std::string View::failed() const {
  std::string names;
  for (const prometheus::MetricFamily& family : families_) {
    if (family.name != "rdma_collector_success") continue;
    for (const prometheus::ClientMetric& series : family.metric) {
      if (series.gauge.value != 0) continue;
      names += (names.empty() ? "" : ",") + label_in(series, "collector");
      names += " " + label_in(series, "device");
    }
  }
  return names;
}

std::size_t View::series() const {
  std::size_t count = 0;
  for (const prometheus::MetricFamily& family : families_) count += family.metric.size();
  return count;
}

// The model's clock jumps, which must not end a scrape early.
Scene::Scene() {
  config.timeout = std::chrono::hours(1000);
  host->add_process(100, "app");
}

Scraper& Scene::scraper() {
  const auto log = [this](LogLevel level, std::string_view /*message*/, const LogFields& fields) {
    if (level < LogLevel::warn) return;
    if (on_warning) on_warning();
    const std::lock_guard lock(mutex_);
    warnings_.push_back(format_log_fields(LogFormat::logfmt, fields));
  };
  if (!scraper_) {
    scraper_ = std::make_unique<Scraper>(host, config, log);
    renderer_ = std::make_unique<MetricsRenderer>(config.settings, log);
  }
  return *scraper_;
}

std::vector<std::string> Scene::warnings() {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

std::string kept_capture(const std::string& name) {
  return read_user_file(TEST_DATA "/" + name + ".capture", SIZE_MAX).value();
}

}  // namespace rdma
