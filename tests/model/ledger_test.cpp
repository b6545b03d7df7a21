#include "model/ledger.hpp"

#include "tests/support/catch.hpp"

namespace rdma {
namespace {

using Ids = std::vector<std::uint32_t>;

// Gives the ids that the ledger has dropped.
Ids walk_over(Ledger& ledger, const Ids& ids, const Ids& gone = {},
              const WalkEnd& end = {WalkEnd::Unseen::may_be_skipped}) {
  ledger.begin_walk();
  for (const std::uint32_t id : ids) REQUIRE(ledger.visit(id) != nullptr);
  for (const std::uint32_t id : gone) ledger.mark_gone(id);
  Ids dropped;
  ledger.end_walk(end, [&](const Ledger::Record& one) { dropped.push_back(one.id); });
  return dropped;
}

TEST_CASE("The ledger keeps each record, in whatever order ids come") {
  Ledger ledger;
  walk_over(ledger, {50, 10, 30});
  ledger.find(30)->first_seen = 1;
  walk_over(ledger, {40, 50, 5, 10, 30});
  ledger.begin_walk();
  CHECK(ledger.visit(30)->first_seen == 1);
  CHECK(ledger.visit(7)->first_seen == 0);
  CHECK(ledger.visit(30) == nullptr);
  CHECK(ledger.visit(7) == nullptr);
}

TEST_CASE("The ledger drops an object only when it is sure to have gone") {
  Ledger ledger;
  walk_over(ledger, {1, 2, 3});
  CHECK(walk_over(ledger, {1}, {2}) == Ids{2});
  for (int walk = 0; walk < 2; ++walk) CHECK(walk_over(ledger, {1}).empty());
  CHECK(walk_over(ledger, {1}) == Ids{3});
  CHECK(walk_over(ledger, {}, {}, {WalkEnd::Unseen::are_gone}) == Ids{1});
}

TEST_CASE("Objects beyond the total are kept, and counted by the next walk that sees them") {
  using Unseen = WalkEnd::Unseen;
  Ledger ledger;
  walk_over(ledger, {1, 2, 3, 4, 900}, {}, {Unseen::are_gone, 3, 100});
  CHECK(ledger.missed() == Ids{3, 4});
  CHECK(walk_over(ledger, {3}, {1, 4}, {Unseen::are_unchanged, 3}) == Ids{1, 4});
  CHECK(ledger.missed().empty());
  ledger.begin_walk();
  CHECK(ledger.held() == 3);
}

TEST_CASE("The ids without a record wrap around") {
  Ledger ledger;
  walk_over(ledger, {0, 2, UINT32_MAX - 1});
  ledger.begin_walk();
  ledger.visit(3);
  std::uint32_t last = UINT32_MAX - 3;
  CHECK(ledger.next_vacant(last, 5, 3) == Ids{UINT32_MAX - 2, UINT32_MAX, 1});
  CHECK(ledger.next_vacant(last, 5, 3) == Ids{4, 5});
}

}  // namespace
}  // namespace rdma
