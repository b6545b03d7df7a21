#include "collectors/counters/vendors.hpp"

#include "base/strings.hpp"
#include "netlink/protocol.hpp"
#include "tests/support/scene.hpp"
#include "tests/support/wire.hpp"

namespace rdma {
namespace {

TEST_CASE("No name has two meanings") {
  for (const Vendor& vendor : all_vendors()) {
    for (const auto& [meaning, names] : vendor.counters) {
      for (const std::string_view name : split(names, ' ')) {
        if (name.find('[') != std::string_view::npos) continue;
        CAPTURE(vendor.driver, name);
        CHECK(meaning_of(vendor.group, name) ==
              (meaning < Meaning::level ? std::nullopt : std::optional(meaning)));
      }
    }
  }
}

TEST_CASE("Names are matched whole, as each driver spells them") {
  CHECK(meaning_of(CounterGroup::hw, "RNR sent") == Meaning::out_of_buffer);
  CHECK(meaning_of(CounterGroup::netdev, "rx_pause_frames      ") == Meaning::pause);
  CHECK(meaning_of(CounterGroup::netdev, "tx_prio3_pause") == Meaning::pause);
  CHECK(!meaning_of(CounterGroup::netdev, "tx_prio3_pause_duration"));
  CHECK(!meaning_of(CounterGroup::netdev, "rx_out_of_buffer"));
}

TEST_CASE_METHOD(Scene, "An SMI device has a parent, and adds neither traffic nor a failure") {
  host->add_device("smi0");
  host->files["verbs"] = fail(Reason::failed, "not listed");
  for (const std::string name : {"mlx5_0", "smi0"}) {
    host->files["sys/class/infiniband/" + name + "/ports/1/counters/port_xmit_data"] = "10\n";
  }
  host->intercept = [&](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
    if (asked.command != RDMA_NLDEV_CMD_GET || !asked.is_dump) return std::nullopt;
    FakeHost::Datagrams datagrams;
    for (const auto& [index, one] : host->devices) {
      const std::string smi =
          wire::u8(nldev::kAttrDeviceType, 1) + wire::text(nldev::kAttrParentName, "mlx5_0");
      datagrams.push_back(wire::data(wire::u32(RDMA_NLDEV_ATTR_DEV_INDEX, index) +
                                     wire::text(RDMA_NLDEV_ATTR_DEV_NAME, one.name) +
                                     wire::u32(RDMA_NLDEV_ATTR_PORT_INDEX, 1) +
                                     (index == device ? "" : smi)));
    }
    datagrams.push_back(wire::done());
    return datagrams;
  };
  const View view = scrape();
  CHECK(view.sum_by("rdma_port_transmit_bytes_total", "device") == Sums{{"mlx5_0", 40}});
  CHECK(view.sum_by("rdma_port_stat_total", "device") == Sums{{"smi0", 10}});
  CHECK(view.sum_by("rdma_device_info", "device", {{"parent", "mlx5_0"}}) == Sums{{"smi0", 1}});
  CHECK(view.sum_by("rdma_collector_success", "device", {{"collector", "limits"}}) ==
        Sums{{"mlx5_0", 0}, {"smi0", 1}});
}

TEST_CASE_METHOD(Scene, "An MR without a length is counted apart from the bytes") {
  host->add(device, nldev::kMrTable, 2, made_by(100) + of_length(4096));
  CHECK(!scrape().sum("rdma_process_unsized_mrs"));
  host->add(device, nldev::kMrTable, 3, made_by(100) + of_length(0));
  host->advance(std::chrono::seconds(5));
  const View view = scrape();
  CHECK(view.sum("rdma_process_unsized_mrs") == 3);
  CHECK(view.sum("rdma_process_mr_bytes") == 8192);
}

}  // namespace
}  // namespace rdma
