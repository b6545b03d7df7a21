#pragma once

#include <prometheus/metric_family.h>

#include <string_view>

namespace rdma {

enum class Format { prometheus_text, openmetrics };

std::string render(const std::vector<prometheus::MetricFamily>& families, Format format);
std::string_view content_type_of(Format format);

}  // namespace rdma
