#include "base/figures.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace rdma {

std::string format_count(double count) { return fmt::format("{:.0f}", count); }

std::string format_bytes(double count) {
  static constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; std::abs(count) >= 1024 && unit + 1 < kUnits.size(); ++unit) count /= 1024;
  return fmt::format("{:.{}f} {}", count, unit == 0 ? 0 : 1, kUnits.at(unit));
}

std::string format_duration(double seconds) {
  const double minutes = std::round(seconds / 60);
  if (seconds < 119.5) return fmt::format("{:.0f} s", seconds);
  if (minutes < 60) return fmt::format("{:.0f} min", minutes);
  if (minutes >= 48 * 60) return fmt::format("{:.0f} days", minutes / (24 * 60));
  const auto whole = static_cast<int>(minutes);
  if (whole % 60 == 0) return fmt::format("{} h", whole / 60);
  return fmt::format("{} h {} min", whole / 60, whole % 60);
}

std::string format_percent(double fraction) {
  constexpr double kRoundingSlack = 1e-9;
  const double tenths = std::floor(fraction * 1000 + kRoundingSlack);
  if (tenths == 0 && fraction > 0) return "<0.1%";
  return fmt::format("{:.1f}%", tenths / 10);
}

std::string format_share(double fraction) {
  constexpr double kRoundingSlack = 1e-9;
  if (fraction >= 0.1) return fmt::format("{:.0f}%", std::floor(fraction * 100 + kRoundingSlack));
  return fraction > 0 && fraction < 1e-5 ? "<0.001%" : fmt::format("{:.2g}%", fraction * 100);
}

std::string counted(double count, std::string_view noun) {
  return fmt::format("{:.0f} {}{}", count, noun,
                     count == 1            ? ""
                     : noun.ends_with('s') ? "es"
                                           : "s");
}

}  // namespace rdma
