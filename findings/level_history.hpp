#pragma once

#include <cstdint>
#include <vector>

namespace rdma {

// A time, up to the present, in which a level has kept rising at about one rate.
struct Rise {
  double seconds = 0;
  double per_second = 0;
  bool is_new_ground = false;  // mostly above all that the level had reached before
};

// How a level, such as a process's pinned bytes, has moved in the last day. It keeps a few dozen
// lows and highs, of which the older ones cover ever longer times. All times are in seconds.
class LevelHistory {
 public:
  // Levels that are noted within `step` of each other share an entry.
  void note(std::uint64_t now, double level, double step);

  std::uint64_t noted() const { return noted_; }
  bool has_moved() const { return spells_.size() > 1; }
  // How far it is above its lowest of the last `seconds`.
  double gain(double seconds) const;
  // Whether, since that low, it has gained at least half of what this rate would give.
  bool keeps_up_with(double per_second, double seconds) const;
  // The shortest first. `is_lenient` is for a forecast that stands, so that it does not flicker.
  std::vector<Rise> rises(double least_seconds, bool is_lenient = false) const;

  template <typename Archive>
  friend void transfer(Archive& archive, LevelHistory& history) {
    archive(history.noted_, history.level_, history.spells_);
  }

 private:
  // It lasts until the next begins.
  struct Spell {
    std::uint64_t began = 0;
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    void include(const Spell& other);
    template <typename Archive>
    friend void transfer(Archive& archive, Spell& spell) {
      archive(spell.began, spell.low, spell.high);
    }
  };

  double age_of(const Spell& spell) const;
  const Spell& lowest(double seconds) const;
  void merge_two();

  std::uint64_t noted_ = 0;
  std::uint64_t level_ = 0;
  std::vector<Spell> spells_;  // the oldest first; never empty after note()
};

}  // namespace rdma
