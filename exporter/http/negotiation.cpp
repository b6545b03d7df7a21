#include "exporter/http/negotiation.hpp"

#include "base/strings.hpp"

namespace rdma {
namespace {

struct Preference {
  std::string name;
  std::string version;
  double quality = 1;
};

std::optional<std::string_view> value_of(std::string_view parameter, std::string_view name) {
  const std::size_t equals = parameter.find('=');
  if (equals == std::string_view::npos || trim(parameter.substr(0, equals)) != name)
    return std::nullopt;
  const std::string_view value = trim(parameter.substr(equals + 1));
  const bool is_quoted = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

std::vector<Preference> preferences_in(std::string_view header) {
  const std::string lower = lowercase(header);
  std::vector<Preference> preferences;
  for (const std::string_view item : split(lower, ',')) {
    Preference& preference = preferences.emplace_back();
    preference.name = trim(item.substr(0, item.find(';')));
    for (const std::string_view parameter : split(item, ';')) {
      if (const auto version = value_of(parameter, "version")) preference.version = *version;
      if (const auto quality = value_of(parameter, "q")) {
        preference.quality = parse_number<double>(*quality).value_or(0);
      }
    }
  }
  return preferences;
}

}  // namespace

Format choose_format(std::string_view accept) {
  Format best = Format::prometheus_text;
  double best_quality = 0;
  bool best_is_wildcard = false;
  for (const auto& [name, version, quality] : preferences_in(accept)) {
    const bool is_openmetrics =
        name == "application/openmetrics-text" && (version.empty() || version == "1.0.0");
    const bool is_wildcard = name == "*/*" || name == "text/*";
    if (!is_openmetrics && !is_wildcard && name != "text/plain") continue;
    if (quality > best_quality || (quality == best_quality && best_is_wildcard)) {
      best = is_openmetrics ? Format::openmetrics : Format::prometheus_text;
      best_quality = quality;
      best_is_wildcard = is_wildcard;
    }
  }
  return best;
}

bool accepts_gzip(std::string_view accept_encoding) {
  bool accepts_any = false;
  for (const Preference& preference : preferences_in(accept_encoding)) {
    if (preference.name == "gzip") return preference.quality > 0;
    if (preference.name == "*") accepts_any = preference.quality > 0;
  }
  return accepts_any;
}

}  // namespace rdma
