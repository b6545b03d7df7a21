#include "model/ledger.hpp"

#include "tests/support/catch.hpp"

namespace rdma {
namespace {

using Ids = std::vector<std::uint32_t>;

// Gives the ids that the ledger has dropped.
Ids walk_over(Ledger& ledger, const Ids& ids, const Ids& gone = {}, bool skipped_nothing = false) {
  ledger.begin_walk();
  for (const std::uint32_t id : ids) REQUIRE(ledger.visit(id) != nullptr);
  for (const std::uint32_t id : gone) ledger.mark_gone(id);
  Ids dropped;
  ledger.end_walk(skipped_nothing, [&](const Ledger::Record& one) { dropped.push_back(one.id); });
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
  CHECK(walk_over(ledger, {}, {}, true) == Ids{1});
}

}  // namespace
}  // namespace rdma
