#include "collectors/objects/table_reader.hpp"

#include <algorithm>
#include <set>

#include "collectors/objects/pacer.hpp"

namespace rdma {
namespace {

// After this many absent ids in a row, probing stops and reads the count again.
constexpr std::size_t kShortGap = 512;

class TableReader {
 public:
  TableReader(const TableReading& reading, WalkHints& hints, bool must_dump)
      : reading_(reading), hints_(hints), must_dump_(must_dump) {}

  Result<WalkOutcome> read() {
    const std::size_t limit = context_.settings.max_objects;
    Result<void> read;
    if (expected_.value_or(0) <= limit) {
      read = is_large(expected_.value_or(0)) && !must_dump_ ? read_large() : read_whole_dump();
    }
    if (std::max(expected_.value_or(0), objects_) > limit) {
      return fail(Reason::limit,
                  "more than " + std::to_string(limit) + " objects (--limit.objects)");
    }
    if (!read) return fail(read.error());
    hints_ = {fell_short_ ? hints_.short_walks_left - 1 : objects_ / kObjectsForAShortWalk,
              last_unaskable_, true};
    return outcome_;
  }

 private:
  bool can_ask_by_id() const { return table_.ids == nldev::Table::Ids::kernels; }
  bool is_large(std::uint64_t objects) const {
    return can_ask_by_id() && objects > context_.settings.max_dumped_objects;
  }
  bool adds_up() const { return expected_ && objects_ >= *expected_; }

  Result<void> read_whole_dump() {
    std::size_t datagrams = 0;
    bool is_cut_short = false;
    auto dumped = dump([&] {
      ++datagrams;
      is_cut_short = !expected_ && is_large(objects_);
      return !is_cut_short;
    });
    if (!dumped) return dumped;
    if (is_cut_short) return read_large_without_count();
    // A dump can skip objects between two datagrams, so query the missing ids before dropping them.
    if (datagrams <= 1 || (!can_ask_by_id() && objects_ == expected_)) {
      outcome_.unseen = WalkEnd::Unseen::are_gone;
    }
    if (can_ask_by_id()) std::ignore = confirm_known();
    return {};
  }

  Result<void> read_large() {
    // The first datagram is cheap, and shows where the ids begin, also after they have wrapped.
    auto head = dump([this] { return last_id_ < hints_.last_unaskable; });
    if (!head) return head;
    const std::optional<std::uint32_t> end_of_head = last_id_;
    if (end_of_head && confirm_known() && find_new(*end_of_head).value_or(false)) return {};
    return dump([this] { return !adds_up(); });
  }

  // The summary failed, and the table is too large to dump. Nothing can prove that a walk by id
  // found every object, so it is only trusted to update an earlier, complete one.
  Result<void> read_large_without_count() {
    outcome_.problem = {Reason::failed,
                        "the table is too large to dump, and the summary that would verify a walk "
                        "by id has failed"};
    if (!hints_.has_walked) return fail(*outcome_.problem);
    std::uint32_t top = std::max(highest_known(), last_id_.value_or(0));
    return confirm_known().and_then([&] { return probe(top, kShortGap); });
  }

  std::uint32_t highest_known() {
    return walk_.with_ledger([](const Ledger& ledger) {
      return ledger.records().empty() ? 0 : ledger.records().back().id;
    });
  }

  // Ids are handed out in rising order, so new objects lie above the highest known one. The
  // summary's count shows when all have been found.
  Result<bool> find_new(std::uint32_t end_of_head) {
    std::uint32_t top = std::max(highest_known(), end_of_head);
    const bool head_is_apart = top != end_of_head;
    auto probed = probe(top, kShortGap);
    if (probed && !adds_up() && head_is_apart) probed = probe(end_of_head, kShortGap);
    if (!probed) return fail(probed.error());
    if (adds_up()) return true;
    const std::optional<std::uint64_t> least = least_of_changing_counts();
    const bool is_nearly_whole = *expected_ - objects_ <= *expected_ / kChurnTolerance;
    if (least && is_nearly_whole && try_to_fall_short()) return true;
    // The count also falls when objects that this walk has seen are freed, so check those.
    const bool has_shrunk_enough = least && *least <= objects_;
    if (has_shrunk_enough && seen_objects_remain(*least)) return true;
    // After this many misses the ids are too sparse, and a dump is cheaper.
    probed = probe(top, 2 * *expected_);
    if (!probed) return fail(probed.error());
    return adds_up() || (has_shrunk_enough && try_to_fall_short());
  }

  // Asks for the ids above `last`, and moves it on, until the count adds up or there is a gap of
  // `max_gap`. Ids wrap around as the kernel's do.
  Result<void> probe(std::uint32_t& last, std::size_t max_gap) {
    std::vector<std::uint32_t> ids;
    const std::uint64_t max_probes = kMaxProbes * expected_.value_or(objects_);
    for (std::size_t gap = 0; !adds_up() && gap < max_gap && probed_ < max_probes;) {
      ids.clear();
      walk_.with_ledger([&](const Ledger& ledger) {
        for (std::size_t step = 0; step < kIdsAtOnce; ++step) {
          if (!ledger.has_seen(++last)) ids.push_back(last);
        }
      });
      const std::uint64_t before = objects_;
      if (auto asked = ask(ids); !asked) return asked;
      gap = objects_ > before ? 0 : gap + kIdsAtOnce;
      probed_ += kIdsAtOnce;
    }
    return {};
  }

  // Absent if the summary's count has not changed, or cannot be read.
  std::optional<std::uint64_t> least_of_changing_counts() {
    std::optional<std::uint64_t> least;
    for (int recount = 0; recount < kRecounts && least.value_or(*expected_) > objects_; ++recount) {
      const auto count = reading_.count_again();
      if (!count) break;
      if (*count != *expected_) least = std::min(least.value_or(*count), *count);
    }
    return least;
  }

  bool try_to_fall_short() {
    fell_short_ = hints_.short_walks_left > 0;
    return fell_short_;
  }

  // An object that existed both before and after a count was part of that count.
  bool seen_objects_remain(std::uint64_t at_least) {
    std::uint64_t remaining = objects_;
    for (std::size_t position = 0; remaining >= at_least;) {
      const std::vector<std::uint32_t> ids = walk_.with_ledger(
          [&](const Ledger& ledger) { return ledger.next_seen(position, kIdsAtOnce); });
      if (ids.empty()) return true;
      std::set<std::optional<std::uint32_t>> found;
      const auto asked = nldev::get_resources(
          host_, device_, table_, ids, context_.device.ports,
          [&](const nldev::Resource& resource) { found.insert(resource.id); },
          [](std::uint32_t) {});
      if (!asked) return false;
      remaining -= ids.size() - found.size();
    }
    return false;
  }

  Result<void> confirm_known() {
    for (std::size_t position = 0;;) {
      const auto ids = walk_.with_ledger(
          [&](const Ledger& ledger) { return ledger.next_unseen(position, kIdsAtOnce); });
      if (ids.empty()) return {};
      if (auto asked = ask(ids); !asked) return asked;
    }
  }

  Result<void> ask(std::span<const std::uint32_t> ids) {
    now_.reset();
    return nldev::get_resources(
        host_, device_, table_, ids, context_.device.ports,
        [this](const nldev::Resource& resource) { take(resource); },
        [this](std::uint32_t id) {
          walk_.with_ledger([id](Ledger& ledger) { ledger.mark_gone(id); });
        });
  }

  Result<void> dump(const std::function<bool()>& wants_more) {
    Pacer pacer(host_);
    now_.reset();
    return nldev::dump_resources(
        host_, device_, table_, [this](const nldev::Resource& r) { take(r); },
        [&] {
          if (!wants_more() || objects_ > context_.settings.max_objects) return false;
          pacer.pause();
          now_.reset();
          return true;
        });
  }

  void take(const nldev::Resource& resource) {
    if (!now_) now_ = host_.now();
    last_id_ = resource.id;
    // The kernel gives some objects only in a dump, such as a wildcard cm_id.
    if (table_.by_id == nldev::Table::ById::with_port && !resource.port) {
      last_unaskable_ = std::max(last_unaskable_, resource.id);
    }
    if (reading_.take(resource, *now_)) ++objects_;
  }

  const TableReading& reading_;
  WalkHints& hints_;
  const bool must_dump_;
  const Context& context_ = reading_.context;
  const nldev::Table& table_ = reading_.table;
  ObjectStore::Walk& walk_ = reading_.walk;
  Host& host_ = context_.host;
  const std::uint32_t device_ = reading_.device();
  std::optional<Time> now_;  // read once for each batch
  const std::optional<std::uint64_t> expected_ = reading_.count();
  std::optional<std::uint32_t> last_id_;
  std::optional<std::uint32_t> last_unaskable_;
  std::uint64_t objects_ = 0;
  std::uint64_t probed_ = 0;
  bool fell_short_ = false;
  WalkOutcome outcome_;
};

}  // namespace

Result<WalkOutcome> read_whole_table(const TableReading& reading, WalkHints& hints) {
  return TableReader(reading, hints, false).read();
}

Result<WalkOutcome> dump_whole_table(const TableReading& reading, WalkHints& hints) {
  return TableReader(reading, hints, true).read();
}

}  // namespace rdma
