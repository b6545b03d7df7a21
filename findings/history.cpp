#include "findings/history.hpp"

#include <algorithm>
#include <utility>

namespace rdma {
namespace {

constexpr std::uint64_t kMinute = 60;
constexpr std::uint64_t kHour = 60 * kMinute;
// Events closer than this part of their window share an entry.
constexpr std::uint64_t kEntriesInAWindow = 60;

std::uint64_t whole_number(double figure) {
  return figure > 0 ? static_cast<std::uint64_t>(std::min(figure, 0x1p63)) : 0;
}

}  // namespace

// Scrapes can end out of order, and a saved history may come from a damaged file.
void History::advance_to(Time now, Time scrape_began) {
  scrape_began_ = whole_seconds(scrape_began);
  now_ = std::max(now_, whole_seconds(now));
  began_ = std::min(began(), now_);
  standing_now_.clear();
  if (now_ < tidied_ + kMinute) return;
  tidied_ = now_;
  std::erase_if(tracks_, [&](const auto& one) {
    const Track& track = one.second;
    return now_ - track.noted > (track.window > 0 ? track.window : kHour);
  });
  std::erase_if(names_, [&](const auto& one) { return now_ - one.second.noted > 24 * kHour; });
  std::erase_if(levels_, [&](const auto& one) { return now_ - one.second.noted() > kHour; });
}

History::Track& History::track_of(HistoryKey key, Duration window) {
  Track& track = tracks_[key.hash()];
  const std::uint64_t seconds = whole_seconds(Time(window));
  if (seconds > 0 && now_ - track.noted > seconds) track = {};
  track.key = key.hash();
  track.noted = now_;
  track.window = seconds;
  std::erase_if(track.entries, [&](const Entry& one) { return now_ - one.time >= seconds; });
  return track;
}

double History::add_events(Track& track, std::uint64_t events) const {
  std::vector<Entry>& entries = track.entries;
  if (events > 0) {
    if (entries.empty() || now_ - entries.back().time >= track.window / kEntriesInAWindow)
      entries.push_back({now_});
    entries.back().value += events;
  }
  double sum = 0;
  for (const Entry& entry : entries) sum += static_cast<double>(entry.value);
  return sum;
}

double History::count(HistoryKey key, double events, Duration window) {
  if (events == 0 && !tracks_.contains(key.hash())) return 0;
  return add_events(track_of(key, window), whole_number(events));
}

double History::step(HistoryKey key, double total, Duration window) {
  Track& track = track_of(key, window);
  const std::uint64_t now = whole_number(total);
  const std::uint64_t before = track.last.value_or(now);
  // A scrape that overlaps this one has read a later value, so this is no reset.
  if (now < before && track.stepped >= scrape_began_) return 0;
  if (now > before) track.stepped = now_;
  track.last = now;
  return static_cast<double>(now - std::min(before, now));
}

double History::rise(HistoryKey key, double total, Duration window) {
  return count(key, step(key, total, window), window);
}

bool History::has_held(HistoryKey key, bool holds, Duration window) {
  if (holds) track_of(key, window);
  const auto track = tracks_.find(key.hash());
  return track != tracks_.end() && now_ - track->second.noted <= track->second.window;
}

std::uint64_t History::usual(HistoryKey key, std::uint64_t value, Duration time_to_adopt,
                             bool adopts_now) {
  Track& track = track_of(key, time_to_adopt);
  // The entry tells when it last had its usual value.
  if (track.entries.empty() || track.last == value || adopts_now) {
    track.last = value;
    track.entries = {{now_}};
  }
  return track.last.value_or(value);
}

std::set<std::string>& History::names(HistoryKey key) {
  Names& names = names_[key.hash()];
  names.key = key.hash();
  names.noted = now_;
  return names.all;
}

double History::held_for(HistoryKey key, Duration window) {
  Track& track = track_of(key, window);
  track.last = std::min(track.last.value_or(now_), now_);
  return static_cast<double>(now_ - *track.last);
}

const LevelHistory& History::note_level(HistoryKey key, double level, double step) {
  LevelHistory& history = levels_[key.hash()];
  history.note(now_, level, step);
  return history;
}

double History::note_standing(HistoryKey key) {
  standing_now_.push_back(key.hash());
  return held_for(key, {});
}

void History::forget_what_no_longer_stands() {
  std::ranges::sort(standing_now_);
  std::erase_if(tracks_, [&](const auto& one) {
    return one.second.window == 0 && !std::ranges::binary_search(standing_now_, one.first);
  });
}

}  // namespace rdma
