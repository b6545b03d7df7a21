#include "findings/level_history.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "findings/forecast/policy.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxSpells = 64;
constexpr double kSecondsKept = 24 * 3600;
constexpr std::size_t kParts = 4;

// From this time on, the level has never been lower. What came and went again does not show here.
struct Floor {
  double age = 0;
  double level = 0;
  double earlier_peak = 0;
};
using Floors = std::span<const Floor>;  // the youngest first

double floor_at(Floors floors, double age) {
  const auto older = std::partition_point(floors.begin() + 1, floors.end() - 1,
                                          [=](const Floor& one) { return one.age < age; });
  const Floor& younger = *(older - 1);
  return std::lerp(younger.level, older->level, (age - younger.age) / (older->age - younger.age));
}

// Absent unless each quarter of the time has its share of the gain.
std::optional<double> steady_rate(Floors floors, double slack) {
  const ForecastPolicy& policy = kForecastPolicy;
  const double seconds = floors.back().age - floors.front().age;
  std::array<double, kParts> gains{};  // the latest first
  double later = floors.front().level;
  for (std::size_t part = 0; part < kParts; ++part) {
    const double age = floors.front().age + seconds * static_cast<double>(part + 1) / kParts;
    const double earlier = floor_at(floors, age);
    gains.at(part) = later - earlier;
    later = earlier;
  }
  if (slack * (gains[0] + gains[1]) < policy.least_later_half * (gains[2] + gains[3])) return {};
  std::ranges::sort(gains);
  const double usual = (gains[1] + gains[2]) / 2;
  if (slack * gains[0] < policy.least_quarter * usual) return {};
  // One quarter may also hold a step, such as a new pool.
  const double most = std::min(gains[3], policy.most_quarter * usual);
  return (gains[0] + 2 * usual + most) / seconds;
}

}  // namespace

void LevelHistory::Spell::include(const Spell& other) {
  low = std::min(low, other.low);
  high = std::max(high, other.high);
}

double LevelHistory::age_of(const Spell& spell) const {
  return static_cast<double>(noted_) - static_cast<double>(spell.began);
}

void LevelHistory::note(std::uint64_t now, double level, double step) {
  const auto whole = static_cast<std::uint64_t>(std::clamp(level, 0.0, 0x1p63));
  const bool is_same = whole == level_;
  noted_ = now;
  level_ = whole;
  const Spell spell{now, whole, whole};
  if (!spells_.empty() && (is_same || age_of(spells_.back()) < std::max(step, 1.0))) {
    return spells_.back().include(spell);
  }
  spells_.push_back(spell);
  while (spells_.size() > 1 && age_of(spells_[1]) > kSecondsKept) spells_.erase(spells_.begin());
  if (spells_.size() > kMaxSpells) merge_two();
}

// Those that are shortest for their age.
void LevelHistory::merge_two() {
  const auto length_of_pair = [&](std::size_t at) {
    return age_of(spells_[at]) / (age_of(spells_[at + 2]) + 1);
  };
  std::size_t best = 0;
  for (std::size_t at = 1; at + 2 < spells_.size(); ++at) {
    if (length_of_pair(at) < length_of_pair(best)) best = at;
  }
  spells_[best].include(spells_[best + 1]);
  spells_.erase(spells_.begin() + static_cast<std::ptrdiff_t>(best) + 1);
}

const LevelHistory::Spell& LevelHistory::lowest(double seconds) const {
  auto low = spells_.rbegin();
  for (auto one = low; one + 1 != spells_.rend() && age_of(*one) < seconds;) {
    if ((++one)->low <= low->low) low = one;
  }
  return *low;
}

double LevelHistory::gain(double seconds) const {
  return static_cast<double>(level_) - static_cast<double>(lowest(seconds).low);
}

bool LevelHistory::keeps_up_with(double per_second, double seconds) const {
  return has_moved() &&
         2 * gain(seconds) >= per_second * std::min(age_of(lowest(seconds)), seconds);
}

std::vector<Rise> LevelHistory::rises(double least_seconds, bool is_lenient) const {
  if (spells_.size() <= kParts) return {};
  const ForecastPolicy& policy = kForecastPolicy;
  std::vector<Floor> floors;
  double peak = 0;
  for (const Spell& spell : spells_) {
    Floor floor{age_of(spell), static_cast<double>(spell.low), peak};
    for (; !floors.empty() && floors.back().level >= floor.level; floors.pop_back()) {
      if (floors.back().level == floor.level) floor = floors.back();
    }
    floors.push_back(floor);
    peak = std::max(peak, static_cast<double>(spell.high));
  }
  std::ranges::reverse(floors);
  const double slack = is_lenient ? policy.slack_to_stand : 1;
  const Floor& last = floors.front();
  std::vector<Rise> found;
  double longest_pause = 0;
  for (std::size_t first = 1; first < floors.size(); ++first) {
    longest_pause = std::max(longest_pause, floors[first].age - floors[first - 1].age);
    const double seconds = floors[first].age - last.age;
    if (first < kParts || seconds < least_seconds ||
        longest_pause > slack * policy.longest_pause * seconds ||
        last.age > slack * policy.silence_in_pauses * longest_pause) {
      continue;
    }
    const auto rate = steady_rate(Floors(floors).first(first + 1), slack);
    if (!rate || !(*rate > 0)) continue;
    found.push_back(
        {seconds, *rate, 2 * (last.level - floors[first].earlier_peak) >= *rate * seconds});
  }
  return found;
}

}  // namespace rdma
