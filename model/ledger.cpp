#include "model/ledger.hpp"

#include <algorithm>

namespace rdma {
namespace {

template <typename Records>
auto first_from(Records& records, std::uint32_t id) {
  if (records.empty() || records.back().id < id) return records.end();
  return std::partition_point(records.begin(), records.end(),
                              [id](const Ledger::Record& record) { return record.id < id; });
}

}  // namespace

void Ledger::begin_walk() {
  is_seen_.assign(known_.size(), false);
  is_gone_.assign(known_.size(), false);
  gone_.clear();
  fresh_.clear();
  held_ = known_.size() - missed_.size();
  seen_ = 0;
  cursor_ = 0;
}

std::size_t Ledger::position_of(std::uint32_t id) const {
  return static_cast<std::size_t>(first_from(known_, id) - known_.begin());
}

Ledger::Record* Ledger::find(std::uint32_t id) {
  // Ids arrive in rising order, so the next record nearly always matches.
  if (cursor_ >= known_.size() || known_[cursor_].id != id) {
    cursor_ = position_of(id);
    if (cursor_ == known_.size() || known_[cursor_].id != id) return nullptr;
  }
  return &known_[cursor_++];
}

Ledger::Record* Ledger::visit(std::uint32_t id) {
  if (Record* const record = find(id)) {
    const std::size_t position = cursor_ - 1;
    if (is_seen_[position]) return nullptr;
    is_seen_[position] = true;
    ++seen_;
    if (record->misses > 0 || is_gone_[position]) ++held_;
    return record;
  }
  const auto position = first_from(fresh_, id);
  if (position != fresh_.end() && position->id == id) return nullptr;
  ++held_;
  ++seen_;
  return &*fresh_.insert(position, Record{.id = id});
}

void Ledger::mark_gone(std::uint32_t id) {
  const Record* const record = find(id);
  if (record == nullptr || is_settled(cursor_ - 1)) return;
  is_gone_[cursor_ - 1] = true;
  gone_.push_back(static_cast<std::uint32_t>(cursor_ - 1));
  if (record->misses == 0) --held_;
}

void Ledger::end_walk(const WalkEnd& end, const std::function<void(const Record&)>& dropped) {
  drop_absent(end.unseen, dropped);
  hold_back_surplus(end);
  merge_fresh();
  gone_ = std::vector<std::uint32_t>();
}

void Ledger::drop_absent(WalkEnd::Unseen unseen,
                         const std::function<void(const Record&)>& dropped) {
  const bool are_unchanged = unseen == WalkEnd::Unseen::are_unchanged;
  std::size_t position = are_unchanged ? known_.size() : 0;
  for (const std::uint32_t gone : gone_) position = std::min<std::size_t>(position, gone);
  for (const std::uint32_t id : missed_) position = std::min(position, position_of(id));
  missed_ = std::vector<std::uint32_t>();

  auto kept = known_.begin() + static_cast<std::ptrdiff_t>(position);
  for (auto next = kept; next != known_.end(); ++next, ++position) {
    Record record = *next;
    if (is_seen_[position]) {
      record.misses = 0;
    } else if (is_gone_[position] || unseen == WalkEnd::Unseen::are_gone ||
               record.misses == kMaxMisses) {
      dropped(record);
      continue;
    } else if (!are_unchanged || record.misses > 0) {
      record.misses = (record.misses + 1U) & 7U;
      missed_.push_back(record.id);
    }
    *kept++ = record;
  }
  known_.erase(kept, known_.end());
}

void Ledger::hold_back_surplus(const WalkEnd& end) {
  const auto has_surplus = [&] {
    return end.total && known_.size() + fresh_.size() - missed_.size() > *end.total;
  };
  const auto hold_back_newest = [&](std::deque<Record>& records) {
    for (auto record = records.rbegin(); record != records.rend() && has_surplus(); ++record) {
      if (record->misses > 0 || record->id > end.max_id) continue;
      record->misses = 1;
      missed_.push_back(record->id);
    }
  };
  hold_back_newest(fresh_);
  // A known object that was seen again is part of the total. One that was not asked for may not be.
  if (end.unseen == WalkEnd::Unseen::are_unchanged) hold_back_newest(known_);
  std::ranges::sort(missed_);
}

void Ledger::merge_fresh() {
  if (fresh_.empty()) return;
  const auto first_moved = static_cast<std::ptrdiff_t>(position_of(fresh_.front().id));
  const auto old_size = static_cast<std::ptrdiff_t>(known_.size());
  for (; !fresh_.empty(); fresh_.pop_front()) known_.push_back(fresh_.front());
  std::inplace_merge(known_.begin() + first_moved, known_.begin() + old_size, known_.end(),
                     [](const Record& left, const Record& right) { return left.id < right.id; });
}

bool Ledger::has_seen(std::uint32_t id) const {
  const std::size_t position = position_of(id);
  if (position < known_.size() && known_[position].id == id) return is_seen_[position];
  const auto fresh = first_from(fresh_, id);
  return fresh != fresh_.end() && fresh->id == id;
}

std::vector<std::uint32_t> Ledger::seen_ids() const {
  std::vector<std::uint32_t> ids;
  for (std::size_t position = 0; position < known_.size(); ++position) {
    if (is_seen_[position]) ids.push_back(known_[position].id);
  }
  for (const Record& record : fresh_) ids.push_back(record.id);
  return ids;
}

std::vector<std::uint32_t> Ledger::next_vacant(std::uint32_t& last, std::uint32_t end,
                                               std::size_t count) const {
  std::vector<std::uint32_t> ids;
  auto known = first_from(known_, last + 1);
  auto fresh = first_from(fresh_, last + 1);
  while (last != end && ids.size() < count) {
    if (++last == 0) {
      known = known_.begin();
      fresh = fresh_.begin();
    }
    if (known != known_.end() && known->id == last) {
      ++known;
    } else if (fresh != fresh_.end() && fresh->id == last) {
      ++fresh;
    } else {
      ids.push_back(last);
    }
  }
  return ids;
}

}  // namespace rdma
