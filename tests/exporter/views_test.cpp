#include <fmt/format.h>

#include "exporter/formats/html.hpp"
#include "exporter/formats/table.hpp"
#include "exporter/views/diagnosis.hpp"
#include "exporter/views/json.hpp"
#include "exporter/views/overview_text.hpp"
#include "exporter/views/verdict.hpp"
#include "tests/support/scene.hpp"
#include "tests/support/wire.hpp"

namespace rdma {
namespace {

JudgedView view_now(Scene& scene) { return scene.scraper().scrape(); }

void fail_command(Scene& scene, unsigned command) {
  scene.host->intercept = [command](const FakeHost::Asked& asked) {
    return asked.command == command ? std::optional(FakeHost::Datagrams{wire::refusal(EIO)})
                                    : std::nullopt;
  };
}

TEST_CASE("Columns stay straight under wide, combining and control characters") {
  std::vector<Cells> rows;
  for (const char* comm : {"漢字", "e\u0301", "a\n\x1b", ""}) {
    rows.push_back({{"comm", comm}, {"never", ""}, {"pid", "7", true}});
  }
  CHECK(render_table(rows, {}) ==
        "COMM       PID\n"
        "漢字         7\n"
        "e\u0301            7\n"
        "a\\x0a\\x1b    7\n"
        "-            7\n");
}

TEST_CASE("Text in a page is never markup") {
  CHECK(Html::element("a", {{"href", "\"><x>"}, {"class", ""}}, "<b>&'\xff").markup() ==
        R"(<a href="&#34;&#62;&#60;x&#62;">&#60;b&#62;&#38;&#39;\xff</a>)");
}

TEST_CASE("Only what is full is 100%, and only nothing is 0%") {
  CHECK(format_percent(0.99999) == "99.9%");
  CHECK(format_percent(0.29) == "29.0%");
  CHECK(format_percent(1e-7) == "<0.1%");
  CHECK(format_percent(0) == "0.0%");
}

TEST_CASE("Holdings that could not be read are absent, and do not count as growth later") {
  Scene scene;
  scene.host->add(scene.device, nldev::kMrTable, 5, made_by(100) + of_length(10));
  scene.host->add(scene.device, nldev::kPdTable, 1, made_by(100));
  fail_command(scene, RDMA_NLDEV_CMD_RES_MR_GET);
  const HostView first = view_now(scene);
  CHECK(first.ranked_holders().at(0)->amount("cq") == 0);
  CHECK(!first.ranked_holders().at(0)->amount("mr"));

  scene.host->intercept = {};
  scene.host->add(scene.device, nldev::kPdTable, 2, made_by(100));
  const HostView second = view_now(scene);
  const Growth growth(first);
  CHECK(growth.of(*second.ranked_holders().at(0), "pd") == 2);
  CHECK(!growth.of(*second.ranked_holders().at(0), "mr"));
  CHECK(render_overview(second, second.ranked_holders(), 1, &growth, {}).find("  3(+2)   5  ") !=
        std::string::npos);
}

TEST_CASE("A note says why totals and holders differ when a job exits in mid-scrape") {
  Scene scene;
  scene.host->add(scene.device, nldev::kMrTable, 5, made_by(100));
  CHECK(view_now(scene).disagreements().empty());
  scene.host->intercept = [&](const FakeHost::Asked& asked) {
    if (asked.command == RDMA_NLDEV_CMD_RES_MR_GET)
      scene.host->devices.at(0).tables.at("mr").clear();
    return std::nullopt;
  };
  const HostView view = view_now(scene);
  REQUIRE(view.disagreements().size() == 1);
  CHECK(view.disagreements()[0].starts_with(
      "mlx5_0: the mr total is 5, but its holders add up to 0"));
  CHECK(overview_json(view, {}, 0, nullptr).find(R"("notes":["mlx5_0)") != std::string::npos);
}

TEST_CASE("The threshold is met exactly, against the lower of max and ceiling") {
  Scene scene;
  scene.host->devices[scene.device].summary_limits = {{"pd", 100}, {"mr", 10}};
  scene.config.settings.ceilings = {{"", "pd", 10}, {"", "mr", 100}};
  scene.host->add(scene.device, nldev::kPdTable, 7, made_by(100));
  scene.host->add(scene.device, nldev::kMrTable, 7, made_by(100));
  const HostView overview = view_now(scene);
  CHECK(judge(overview, {}, {.threshold = 70.1 / 100}, {}).exit_status() == 0);
  CHECK(judge(overview, {}, {.threshold = 70.0 / 100}, {}).failures ==
        std::vector<std::string>{"mlx5_0: pd is at 70.0% of its ceiling (7 of 10)",
                                 "mlx5_0: mr is at 70.0% of its max (7 of 10)"});
}

TEST_CASE("A check does not clear a job that it cannot see") {
  Scene scene;
  scene.host->add(scene.device, nldev::kMrTable, 1, made_by(100));
  const auto status_in = [&](const std::string& cgroup) {
    scene.host->files["proc/100/cgroup"] = cgroup;
    return judge(view_now(scene), {}, {}, {.jobs = {"12"}}).exit_status();
  };
  const std::string slurm = "0::/system.slice/slurmstepd.scope/";
  CHECK(status_in(slurm + "job_12/step_0/user\n") == 1);
  CHECK(status_in(slurm + "job_13/step_0/user\n") == 0);
  CHECK(status_in(slurm + "sEKNKTV3WPV500/step_0/user\n") == 3);
  CHECK(status_in("") == 3);
  fail_command(scene, RDMA_NLDEV_CMD_RES_MR_GET);
  CHECK(status_in(slurm + "job_13/step_0/user\n") == 3);
}

TEST_CASE("A device list that failed is no reason to say that devices are missing") {
  Scene scene;
  fail_command(scene, RDMA_NLDEV_CMD_GET);
  CHECK(judge(view_now(scene), {}, {.devices = 1, .active_ports = 1}, {}).exit_status() == 3);
}

TEST_CASE("The doctor tells the causes of missing limits apart") {
  const auto advice = [](Error error, bool has_uverbs) {
    Scene scene;
    scene.host->files["verbs"] = fail(std::move(error));
    if (has_uverbs) scene.host->files["sys/class/infiniband_verbs/uverbs0/ibdev"] = "mlx5_0\n";
    scene.host->files["dev/infiniband/uverbs0"] = "17";
    for (const Diagnosis& finding : diagnose(view_now(scene))) {
      if (finding.subject == "uverbs") return finding.fix;
    }
    return std::string();
  };
  CHECK(advice({Reason::failed, "not listed"}, false) == "modprobe ib_uverbs");
  CHECK(advice({Reason::failed, "not listed"}, true) == "install ibverbs-providers");
  CHECK(advice({Reason::denied, "open", EPERM}, true).find("device cgroup") != std::string::npos);
  CHECK(advice({Reason::failed, "open", EAGAIN}, true).find("hca_handle") != std::string::npos);
}

TEST_CASE_METHOD(Scene, "The doctor warns of UCX where mlx5 binds QPs to counter sets") {
  const std::string driver = GENERATE("mlx5_core", "ionic");
  const bool is_automatic = GENERATE(false, true);
  host->files["sys/class/infiniband/mlx5_0/device/driver"] = "../drivers/" + driver;
  host->intercept = [&](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
    if (asked.command == RDMA_NLDEV_CMD_STAT_GET && asked.is_dump) return {{wire::done()}};
    if (!asked.attributes.contains(RDMA_NLDEV_ATTR_STAT_MODE)) return std::nullopt;
    return {{wire::data(is_automatic
                            ? wire::u32(RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK, RDMA_COUNTER_MASK_PID)
                            : wire::u32(RDMA_NLDEV_ATTR_STAT_MODE, RDMA_COUNTER_MODE_NONE))}};
  };
  const auto findings = diagnose(view_now(*this));
  CHECK(std::ranges::count(findings, "UCX", &Diagnosis::subject) ==
        (is_automatic && driver == "mlx5_core" ? 1 : 0));
}

}  // namespace
}  // namespace rdma
