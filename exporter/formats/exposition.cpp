#include "exporter/formats/exposition.hpp"

#include <prometheus/text_serializer.h>

#include <array>
#include <charconv>

#include "exporter/formats/printable.hpp"

namespace rdma {
namespace {

void append_sample_value(std::string& out, double value) {
  std::array<char, 32> digits{};
  // Counts read better without an exponent.
  const auto format =
      value < 1e20 && value >= 1 ? std::chars_format::fixed : std::chars_format::general;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value, format).ptr);
}

// prometheus-cpp writes only the older text format.
std::string render_openmetrics(const std::vector<prometheus::MetricFamily>& families) {
  std::string out;
  for (const prometheus::MetricFamily& family : families) {
    const bool is_counter = family.type == prometheus::MetricType::Counter;
    std::string_view name = family.name;
    if (is_counter) name.remove_suffix(std::string_view("_total").size());
    out.append("# HELP ").append(name).append(" ").append(family.help);
    out.append("\n# TYPE ").append(name).append(is_counter ? " counter\n" : " gauge\n");
    for (const prometheus::ClientMetric& series : family.metric) {
      out += family.name;
      char separator = '{';
      for (const auto& label : series.label) {
        out.append(1, separator).append(label.name).append("=");
        append_quoted(out, label.value);
        separator = ',';
      }
      out += series.label.empty() ? " " : "} ";
      append_sample_value(out, is_counter ? series.counter.value : series.gauge.value);
      out += '\n';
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
