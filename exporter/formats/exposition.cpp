#include "exporter/formats/exposition.hpp"

#include <prometheus/text_serializer.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/printable.hpp"

namespace rdma {
namespace {

void append_sample_value(std::string& out, double value) {
  std::array<char, 32> digits{};
  // Most values are counts, which are much quicker to write as integers.
  if (value >= 1 && value < 0x1p53 && value == std::floor(value)) {
    const auto count = static_cast<std::uint64_t>(value);
    out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), count).ptr);
    return;
  }
  // Large figures read better without an exponent.
  const auto format =
      value < 1e20 && value >= 1 ? std::chars_format::fixed : std::chars_format::general;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value, format).ptr);
}

using SeriesLabels = std::vector<prometheus::ClientMetric::Label>;

void append_series(std::string& out, std::string_view name, const SeriesLabels& labels,
                   double value) {
  out += name;
  char separator = '{';
  for (const auto& label : labels) {
    out += separator;
    out += label.name;
    out += '=';
    append_quoted(out, label.value);
    separator = ',';
  }
  out += labels.empty() ? " " : "} ";
  append_sample_value(out, value);
  out += '\n';
}

void append_histogram(std::string& out, const std::string& name,
                      const prometheus::ClientMetric& series) {
  for (const auto& [count, end] : series.histogram.bucket) {
    SeriesLabels labels = series.label;
    labels.push_back({"le", std::isinf(end) ? "+Inf" : ""});
    if (!std::isinf(end)) append_sample_value(labels.back().value, end);
    append_series(out, name + "_bucket", labels, static_cast<double>(count));
  }
  append_series(out, name + "_count", series.label,
                static_cast<double>(series.histogram.sample_count));
  append_series(out, name + "_sum", series.label, series.histogram.sample_sum);
}

// prometheus-cpp writes only the older text format.
std::string render_openmetrics(const std::vector<prometheus::MetricFamily>& families) {
  constexpr std::size_t kUsualLineBytes = 100;
  std::size_t lines = 0;
  for (const prometheus::MetricFamily& family : families) lines += family.metric.size() + 2;
  std::string out;
  out.reserve(lines * kUsualLineBytes);
  for (const prometheus::MetricFamily& family : families) {
    const bool is_counter = family.type == prometheus::MetricType::Counter;
    const bool is_histogram = family.type == prometheus::MetricType::Histogram;
    std::string_view name = family.name;
    if (is_counter) name.remove_suffix(std::string_view("_total").size());
    const char* const other_type = is_histogram ? " histogram\n" : " gauge\n";
    out.append("# HELP ").append(name).append(" ").append(family.help);
    out.append("\n# TYPE ").append(name).append(is_counter ? " counter\n" : other_type);
    for (const prometheus::ClientMetric& series : family.metric) {
      if (is_histogram) {
        append_histogram(out, family.name, series);
      } else {
        append_series(out, family.name, series.label,
                      is_counter ? series.counter.value : series.gauge.value);
      }
    }
  }
  out += "# EOF\n";
  return out;
}

}  // namespace

std::string render(const std::vector<prometheus::MetricFamily>& families, Format format) {
  if (format == Format::openmetrics) return render_openmetrics(families);
  const prometheus::TextSerializer text;
  return static_cast<const prometheus::Serializer&>(text).Serialize(families);
}

std::string_view content_type_of(Format format) {
  return format == Format::openmetrics
             ? "application/openmetrics-text; version=1.0.0; charset=utf-8"
             : "text/plain; version=0.0.4; charset=utf-8";
}

}  // namespace rdma
