#include <utility>

#include "model/model.hpp"
#include "tests/support/catch.hpp"

namespace rdma {
namespace {

TEST_CASE("Devices that are lost together are kept, but not an endless series of them") {
  Model model;
  Time now;
  std::vector<std::weak_ptr<ObjectStore>> stores;
  const auto lose = [&](std::size_t count) {
    for (; count > 0; --count) stores.push_back(model.store_of(std::to_string(stores.size())));
    model.tidy({}, now += std::chrono::seconds(1));
  };
  const auto kept = [&] {
    return std::ranges::count_if(stores, [](const auto& store) { return !store.expired(); });
  };
  lose(100);
  CHECK(kept() == 100);
  for (int round = 0; round < 50; ++round) lose(1);
  CHECK(std::cmp_equal(kept(), Model::kMaxLosses));
  model.tidy({}, now + Model::kDeviceGrace + std::chrono::seconds(1));
  CHECK(kept() == 0);
}

}  // namespace
}  // namespace rdma
