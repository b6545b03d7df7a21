#include "tests/support/scene.hpp"
#include "tests/support/wire.hpp"

namespace rdma {
namespace {

struct BusyHost : Scene {
  BusyHost() {
    for (const std::uint32_t index : {device, host->add_device("mlx5_1")}) {
      host->add(index, nldev::kMrTable, 3, made_by(100));
      host->add(index, nldev::kQpTable, 2, made_by(100));
    }
  }

  void answer_with(unsigned command, const FakeHost::Datagrams& datagrams) {
    host->intercept = [=, this](const FakeHost::Asked& asked) {
      const bool applies = asked.command == command && asked.device().value_or(device) == device;
      return applies ? std::optional(datagrams) : std::nullopt;
    };
  }
};

TEST_CASE_METHOD(BusyHost, "A failed dump costs its own series, and is logged once") {
  const std::string first = wire::data(wire::attribute(
      RDMA_NLDEV_ATTR_RES_MR, wire::attribute(RDMA_NLDEV_ATTR_RES_MR_ENTRY, made_by(100))));
  const auto [ending, reason, cause] = GENERATE_COPY(table<std::string, std::string, std::string>(
      {{wire::done(EIO), "failed", "Input/output error"},
       {wire::refusal(EPERM), "denied", "not permitted"},
       {first.substr(0, 20), "malformed", "truncated"},
       {first, "timed_out", "timed out"}}));
  CHECK(scrape().failed().empty());
  answer_with(RDMA_NLDEV_CMD_RES_MR_GET, {first, ending});
  scrape();
  const View view = scrape();
  CHECK(view.failed() == "mr mlx5_0");
  CHECK(view.held({{"device", "mlx5_0"}}) == Sums{{"qp", 2}});
  CHECK(view.held({{"device", "mlx5_1"}}) == Sums{{"qp", 2}, {"mr", 3}});
  CHECK(view.sum("rdma_resource_current", {{"resource", "mr"}}) == 6);
  CHECK(view.sum_by("rdma_collector_errors_total", "reason") == Sums{{reason, 2}});
  REQUIRE(warnings().size() == 1);
  CHECK(warnings()[0].find(cause) != std::string::npos);
}

TEST_CASE_METHOD(BusyHost, "A command that the kernel lacks is no failure") {
  answer_with(RDMA_NLDEV_CMD_RES_CTX_GET, {wire::refusal(EINVAL)});
  const View view = scrape();
  CHECK(view.sum_by("rdma_collector_success", "device", {{"collector", "ctx"}}) ==
        Sums{{"mlx5_1", 1}});
  CHECK(warnings().empty());
}

TEST_CASE_METHOD(BusyHost, "A device that vanishes in mid-scrape shows no zeros") {
  host->intercept = [](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
    if (asked.device() != 0U) return std::nullopt;
    return {{asked.is_dump ? wire::done(EINVAL) : wire::refusal(EINVAL)}};
  };
  const View view = scrape();
  CHECK(view.sum_by("rdma_resource_current", "device") == Sums{{"mlx5_1", 5}});
  CHECK(view.sum_by("rdma_process_resources", "device") == Sums{{"mlx5_1", 5}});
  CHECK(view.sum_by("rdma_collector_errors_total", "reason", {{"collector", "mr"}}) ==
        Sums{{"vanished", 1}});
}

TEST_CASE_METHOD(BusyHost, "A failed summary or device list leaves the tables") {
  const auto [command, failed] = GENERATE(table<unsigned, std::string>(
      {{RDMA_NLDEV_CMD_RES_GET, "summary mlx5_0"}, {RDMA_NLDEV_CMD_GET, "devices "}}));
  scrape();
  answer_with(command, {wire::data("")});
  const View view = scrape();
  CHECK(view.failed() == failed);
  CHECK(view.held({}) == Sums{{"qp", 4}, {"mr", 6}});
}

TEST_CASE_METHOD(BusyHost, "No RDMA stack means no devices, and a denied one means no answer") {
  host->socket_error = fail_with_errno(EPROTONOSUPPORT, "socket").value();
  CHECK(scrape().sum("rdma_exporter_devices") == 0);
  CHECK(warnings().empty());
  host->socket_error = fail_with_errno(EPERM, "socket").value();
  const View denied = scrape();
  CHECK(!denied.sum("rdma_exporter_devices"));
  CHECK(denied.failed() == "devices ");
  host->socket_error.reset();
  CHECK(scrape().sum("rdma_exporter_devices") == 2);
}

TEST_CASE_METHOD(Scene,
                 "Limits come from the summary where it has them, and else once from verbs") {
  host->devices.at(host->add_device("new_0")).summary_limits = {{"qp", 256}, {"mr", 0}};
  scrape();
  const View view = scrape();
  CHECK(view.sum_by("rdma_resource_max", "device") == Sums{{"mlx5_0", 262144}, {"new_0", 256}});
  CHECK(view.sum_by("rdma_resource_max", "resource").size() == 1);
  CHECK(host->reads_of("verbs") == 1);
}

TEST_CASE_METHOD(BusyHost, "Each stated limit says when it is passed") {
  Settings& settings = config.settings;
  std::string flag;
  SECTION("objects") {
    settings.max_objects = 2;
    flag = "--limit.objects";
    CHECK(scrape().failed() == "mr mlx5_0,mr mlx5_1");
  }
  SECTION("devices") {
    settings.max_devices = 1;
    flag = "--limit.devices";
    CHECK(scrape().failed() == "devices ");
  }
  SECTION("series") {
    settings.max_owner_series = 10;
    flag = "--limit.series";
    CHECK(scrape().holders("mr") == Sums{{"app", 3}, {"[other]", 3}});
    for (const std::string& warning : warnings()) {
      CHECK_THAT(warning,
                 has_text("owners are summed as [other]") || has_text("workloads are left out"));
    }
  }
  CHECK(scrape().sum("rdma_collector_errors_total", {{"reason", "limit"}}) >= 2);
  CHECK(warnings().at(0).find(flag) != std::string::npos);
}

}  // namespace
}  // namespace rdma
