#pragma once

#include <set>
#include <unordered_map>

#include "base/time.hpp"
#include "findings/level_history.hpp"
#include "model/archive.hpp"

namespace rdma {

// A hash of what a figure is about.
class HistoryKey {
 public:
  template <typename... Parts>
  HistoryKey with(const Parts&... parts) const {
    HistoryKey longer = *this;
    (longer.add(parts), ...);
    return longer;
  }
  std::uint64_t hash() const { return hash_; }

 private:
  // FNV-1a, since the hashes are saved and std::hash may change.
  void add(std::uint64_t number) { hash_ = (hash_ ^ number) * 0x100000001B3U; }
  void add(std::string_view text) {
    for (const char byte : text) add(std::uint64_t{static_cast<unsigned char>(byte)});
    add(text.size() << 8U);
  }

  std::uint64_t hash_ = 0xCBF29CE484222325U;
};

// A device that is expected to stay.
struct KnownDevice {
  std::string name;
  std::string node_guid;
  std::string pci_address;
  std::uint64_t last_seen = 0;

  template <typename Archive>
  friend void transfer(Archive& archive, KnownDevice& device) {
    archive(device.name, device.node_guid, device.pci_address, device.last_seen);
  }
};

// What the kinds of finding remember from scrape to scrape. Each call notes the present and answers
// about a window that ends now. A figure that is not noted for a whole window is forgotten.
class History {
 public:
  // Times are in seconds since boot. The figures that follow were read since `scrape_began`.
  void advance_to(Time now, Time scrape_began);
  std::uint64_t now() const { return now_; }
  std::uint64_t began() const { return began_.value_or(now_); }

  double count(HistoryKey key, double events, Duration window);
  // How far a total has risen since it was last noted. A fall is a reset, and the first value is no
  // rise.
  double step(HistoryKey key, double total, Duration window);
  // The sum of those steps.
  double rise(HistoryKey key, double total, Duration window);
  bool has_held(HistoryKey key, bool holds, Duration window);
  // The value that it had first, or has since had for `time_to_adopt` without a break.
  std::uint64_t usual(HistoryKey key, std::uint64_t value, Duration time_to_adopt,
                      bool adopts_now = false);
  // For how long it has held, with no break longer than `window`. Call it only when it holds.
  double held_for(HistoryKey key, Duration window);
  // The reference lasts until the next advance_to().
  const LevelHistory& note_level(HistoryKey key, double level, double step);
  // They are kept for a day.
  std::set<std::string>& names(HistoryKey key);
  std::vector<KnownDevice>& devices() { return devices_; }

  // For how long a finding has stood.
  double note_standing(HistoryKey key);
  void forget_what_no_longer_stands();

  template <typename Archive>
  friend void transfer(Archive& archive, History& history) {
    std::vector<Track> tracks;
    for (const auto& [key, track] : history.tracks_) tracks.push_back(track);
    std::vector<Level> levels;
    for (const auto& [key, level] : history.levels_) levels.push_back({key, level});
    std::vector<Names> names;
    for (const auto& [key, some] : history.names_) names.push_back(some);
    archive(history.began_, tracks, history.devices_, levels, names);
    for (Names& some : names) history.names_[some.key] = std::move(some);
    for (Level& level : levels) history.levels_[level.key] = std::move(level.history);
    for (Track& track : tracks) history.tracks_[track.key] = std::move(track);
  }

 private:
  struct Entry {
    std::uint64_t time = 0;
    std::uint64_t value = 0;

    template <typename Archive>
    friend void transfer(Archive& archive, Entry& entry) {
      archive(entry.time, entry.value);
    }
  };
  struct Track {
    std::uint64_t key = 0;
    std::uint64_t noted = 0;
    std::uint64_t window = 0;  // 0 for a standing finding
    std::optional<std::uint64_t> last;
    std::vector<Entry> entries;  // the oldest first
    std::uint64_t stepped = 0;   // when `last` was raised; not saved

    template <typename Archive>
    friend void transfer(Archive& archive, Track& track) {
      archive(track.key, track.noted, track.window, track.last, track.entries);
    }
  };

  struct Level {
    std::uint64_t key = 0;
    LevelHistory history;

    template <typename Archive>
    friend void transfer(Archive& archive, Level& level) {
      archive(level.key, level.history);
    }
  };

  struct Names {
    std::uint64_t key = 0;
    std::uint64_t noted = 0;
    std::set<std::string> all;

    template <typename Archive>
    friend void transfer(Archive& archive, Names& names) {
      archive(names.key, names.noted, names.all);
    }
  };

  Track& track_of(HistoryKey key, Duration window);
  double add_events(Track& track, std::uint64_t events) const;

  std::optional<std::uint64_t> began_;
  std::uint64_t now_ = 0;
  std::uint64_t scrape_began_ = 0;
  std::uint64_t tidied_ = 0;
  std::unordered_map<std::uint64_t, Track> tracks_;
  std::unordered_map<std::uint64_t, LevelHistory> levels_;
  std::unordered_map<std::uint64_t, Names> names_;
  std::vector<std::uint64_t> standing_now_;
  std::vector<KnownDevice> devices_;
};

}  // namespace rdma
