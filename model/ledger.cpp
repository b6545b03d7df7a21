#include "model/ledger.hpp"

#include <algorithm>

namespace rdma {
namespace {

template <typename Records>
auto position_of(Records& records, std::uint32_t id) {
  if (records.empty() || records.back().id < id) return records.end();
  return std::partition_point(records.begin(), records.end(),
                              [id](const Ledger::Record& record) { return record.id < id; });
}

}  // namespace

void Ledger::begin_walk() {
  for (Record& record : known_) record.seen = 0;
  is_gone_.assign(known_.size(), false);
  fresh_.clear();
  cursor_ = 0;
}

Ledger::Record* Ledger::find(std::uint32_t id) {
  // Ids arrive in rising order, so the next record nearly always matches.
  if (cursor_ >= known_.size() || known_[cursor_].id != id) {
    cursor_ = static_cast<std::size_t>(position_of(known_, id) - known_.begin());
    if (cursor_ == known_.size() || known_[cursor_].id != id) return nullptr;
  }
  return &known_[cursor_++];
}

Ledger::Record* Ledger::visit(std::uint32_t id) {
  Record* record = find(id);
  if (record == nullptr) {
    auto position = position_of(fresh_, id);
    if (position == fresh_.end() || position->id != id) {
      position = fresh_.insert(position, Record{.id = id});
    }
    record = &*position;
  }
  if (record->seen != 0) return nullptr;
  record->seen = 1;
  return record;
}

void Ledger::mark_gone(std::uint32_t id) {
  if (find(id) != nullptr) is_gone_[cursor_ - 1] = true;
}

void Ledger::end_walk(bool skipped_nothing, const std::function<void(const Record&)>& dropped) {
  auto kept = known_.begin();
  auto is_gone = is_gone_.begin();
  for (Record record : known_) {
    const bool is_certain = *is_gone++ || skipped_nothing || record.misses == kMaxMisses;
    if (record.seen == 0 && is_certain) {
      dropped(record);
      continue;
    }
    record.misses = record.seen != 0 ? 0 : (record.misses + 1U) & 7U;
    *kept++ = record;
  }
  known_.erase(kept, known_.end());
  const auto old_size = static_cast<std::ptrdiff_t>(known_.size());
  const bool in_order = known_.empty() || fresh_.empty() || known_.back().id < fresh_.front().id;
  for (; !fresh_.empty(); fresh_.pop_front()) known_.push_back(fresh_.front());
  if (!in_order) {
    std::inplace_merge(known_.begin(), known_.begin() + old_size, known_.end(),
                       [](const Record& left, const Record& right) { return left.id < right.id; });
  }
}

bool Ledger::has_seen(std::uint32_t id) const {
  const auto is_seen_in = [id](const std::deque<Record>& records) {
    const auto position = position_of(records, id);
    return position != records.end() && position->id == id && position->seen != 0;
  };
  return is_seen_in(known_) || is_seen_in(fresh_);
}

std::vector<std::uint32_t> Ledger::next_unseen(std::size_t& position, std::size_t count) const {
  std::vector<std::uint32_t> ids;
  for (; position < known_.size() && ids.size() < count; ++position) {
    const Record& record = known_[position];
    if (record.seen == 0 && !is_gone_[position] && record.misses < kMaxMisses) {
      ids.push_back(record.id);
    }
  }
  return ids;
}

std::vector<std::uint32_t> Ledger::next_seen(std::size_t& position, std::size_t count) const {
  std::vector<std::uint32_t> ids;
  for (; position < known_.size() + fresh_.size() && ids.size() < count; ++position) {
    const Record& record =
        position < known_.size() ? known_[position] : fresh_[position - known_.size()];
    if (record.seen != 0) ids.push_back(record.id);
  }
  return ids;
}

}  // namespace rdma
