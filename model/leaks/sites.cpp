#include "model/leaks/sites.hpp"

#include <cmath>
#include <numeric>

namespace rdma {
namespace {

constexpr std::size_t kSpells = 12;
constexpr std::size_t kLeastSpellsOfASite = 3;
// A site has flattened if the later half of the time has less than this share of the earlier's.
constexpr double kLeastLaterShare = 0.25;
constexpr std::size_t kMaxSites = 8;

// What a site has added in the later half of the ages from `oldest` to `youngest`, or 0 if that is
// no lasting supply.
double recent_supply(const std::map<double, double>& by_age, double oldest, double youngest) {
  std::array<double, kSpells> spells{};
  for (const auto& [age, objects] : by_age) {
    if (age > oldest || age < youngest) continue;
    const auto spell = static_cast<std::size_t>((oldest - age) / (oldest - youngest) * kSpells);
    spells[std::min(spell, kSpells - 1)] += objects;
  }
  std::vector<double> filled(spells.begin(), spells.end());
  std::erase(filled, 0.0);
  if (filled.size() < kLeastSpellsOfASite) return 0;
  // The code that leaks may also have made a pool, which must not count.
  std::ranges::sort(filled);
  for (double& objects : spells) objects = std::min(objects, 2 * filled[(filled.size() - 1) / 2]);
  const auto middle = spells.begin() + kSpells / 2;
  const double later = std::accumulate(middle, spells.end(), 0.0);
  return later >= kLeastLaterShare * std::accumulate(spells.begin(), middle, 0.0) ? later : 0;
}

}  // namespace

std::vector<LeakSite> sites_of_leak(const Leak& leak, const ObjectsBySite& objects) {
  // Tracing may have begun after the leak.
  double oldest = 0;
  for (const auto& [site, by_age] : objects) {
    if (site) oldest = std::max(oldest, std::min(by_age.rbegin()->first, leak.duration));
  }
  const double youngest = leak.longest_lifetime.value_or(0);
  if (oldest <= youngest) return {};
  std::vector<LeakSite> sites;
  double total = 0;
  for (const auto& [site, by_age] : objects) {
    const double supply = recent_supply(by_age, oldest, youngest);
    total += supply;
    if (site && supply > 0) sites.push_back({site, supply});
  }
  for (LeakSite& one : sites) {
    double alive = 0;
    for (const auto& [age, count] : objects.at(one.site)) alive += count;
    one.objects = std::min(alive, std::ceil(leak.objects * one.objects / total));
  }
  std::ranges::sort(sites, [](const LeakSite& one, const LeakSite& other) {
    return std::tie(other.objects, one.site->id) < std::tie(one.objects, other.site->id);
  });
  sites.resize(std::min(sites.size(), kMaxSites));
  return sites;
}

}  // namespace rdma
