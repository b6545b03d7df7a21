#include "model/object_store.hpp"
#include "tests/support/catch.hpp"

namespace rdma {
namespace {

TEST_CASE("A QP's peer is forgotten after two walks without it, however often a view is made") {
  ProcessTable processes;
  const ModelSettings settings;
  ObjectStore store(processes, settings);
  const ViewScope scope{.current = {"qp"}};
  const auto walk = [&] {
    ObjectStore::Walk(store, "qp", Time()).finish();
    store.settle(scope);
  };
  walk();
  store.note_peers({{{"192.0.2.7"}, 0, {17}}});
  for (int views = 0; views < 3; ++views) store.settle(scope);
  walk();
  CHECK(store.peer_of(17, 0) == "192.0.2.7");
  walk();
  CHECK(store.peer_of(17, 0).empty());
}

}  // namespace
}  // namespace rdma
