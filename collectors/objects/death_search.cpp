#include "collectors/objects/death_search.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxSpans = 128;
constexpr std::size_t kStepsUnderOneLock = 16384;

}  // namespace

std::size_t DeathSearch::position_of(std::uint32_t id) {
  return reading_.walk.with_ledger([id](const Ledger& ledger) { return ledger.position_of(id); });
}

// It goes twice as deep as the last death, so a count that happens to add up does not end it.
void DeathSearch::scan(std::size_t position, Towards direction) {
  std::size_t steps = 0;
  for (std::size_t asked = 0, depth = kIdsAtOnce; asked < depth;) {
    Ids ids;
    reading_.walk.with_ledger([&](const Ledger& ledger) {
      for (; steps < size_ && ids.size() < kIdsAtOnce; ++steps) {
        const std::size_t at =
            (direction == Towards::newer ? position + steps : position + size_ - steps) % size_;
        if (!ledger.is_settled(at)) ids.push_back(ledger.records()[at].id);
      }
    });
    if (ids.empty() || asker_.has_given_up()) break;
    asked += ids.size();
    if (!asker_.ask(ids).gone.empty()) depth = 2 * asked;
  }
}

void DeathSearch::among_the_young(std::uint32_t newest) {
  scan(position_of(newest + 1) + size_ - 1, Towards::older);
}

void DeathSearch::at_the_ends_of(std::vector<IdLayout::Span> spans) {
  std::ranges::sort(spans, std::greater(), &IdLayout::Span::objects);
  spans.resize(std::min(spans.size(), kMaxSpans));
  std::map<std::uint32_t, Towards> ends;
  Ids ids;
  reading_.walk.with_ledger([&](const Ledger& ledger) {
    const auto add = [&](std::uint32_t id, Towards inwards) {
      if (!ledger.is_settled(ledger.position_of(id)) && ends.emplace(id, inwards).second) {
        ids.push_back(id);
      }
    };
    for (const IdLayout::Span& span : spans) {
      add(span.lowest_id, Towards::newer);
      add(span.highest_id, Towards::older);
    }
  });
  for (const std::uint32_t id : asker_.ask(ids).gone) scan(position_of(id), ends.at(id));
}

std::uint64_t DeathSearch::in_slice(Sweep::Slice slice, const Filter& filter) {
  std::uint64_t deaths = 0;
  while (slice.begin < slice.end && !asker_.has_given_up()) {
    Ids ids;
    reading_.walk.with_table([&](ObjectTable& table) {
      const Ledger& ledger = table.ledger();
      const std::size_t end = std::min(slice.end, slice.begin + kStepsUnderOneLock);
      auto record = ledger.records().begin() + static_cast<std::ptrdiff_t>(slice.begin);
      const Ledger::Record* judged = nullptr;
      for (bool is_wanted = true; slice.begin < end && ids.size() < kIdsAtOnce;
           ++slice.begin, ++record) {
        // A filter looks only at the owner, which neighbours mostly share.
        if (filter && (judged == nullptr || judged->group != record->group)) {
          judged = &*record;
          is_wanted = filter(table, *record);
        }
        if (is_wanted && !ledger.is_settled(slice.begin)) ids.push_back(record->id);
      }
    });
    deaths += asker_.ask(ids).gone.size();
  }
  return deaths;
}

}  // namespace rdma
