#pragma once

#include <algorithm>

namespace rdma {

// When growth is said to reach a limit. docs/leaks.md explains the rules.
struct ForecastPolicy {
  // A limit is not watched below this share of it, which spares nearly all of them.
  double share_worth_watching = 0.02;

  // Growth is steady if each quarter of its time has at least this share of a usual quarter's gain,
  double least_quarter = 0.4;
  // the later half at least this share of the earlier half's,
  double least_later_half = 0.8;
  // no pause takes more than this share of the time, and it has not been still for much longer.
  double longest_pause = 0.3;
  double silence_in_pauses = 2;
  // A quarter counts as at most this many usual ones.
  double most_quarter = 2;
  // A standing forecast may miss each figure by this factor.
  double slack_to_stand = 1.5;

  // How far ahead growth is trusted, as a multiple of the time for which it has been steady.
  double young_reach = 1.5;  // a start-up looks like a leak, so young growth is trusted less
  double young_in_least_times = 5;
  double urgent_reach = 2;
  double distant_reach = 4;
  double distant_seconds = 24 * 3600;
  // After this many windows, growth is trusted without an owner, and near its limit all the way.
  double windows_to_trust = 0.75;

  // The share of the growth that a workload, and of memory its registrations, must explain.
  double least_explained = 0.25;
  // What a host whose memory cannot be seen is taken to have free.
  double least_host_bytes = 0x1p30;

  static double least_seconds(double window) { return std::min(window / 2, 120.0); }
};

inline constexpr ForecastPolicy kForecastPolicy;

// With less time left than this, in seconds, a forecast is critical by default.
inline constexpr double kSoon = 4 * 3600;

}  // namespace rdma
