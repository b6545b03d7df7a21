#include "exporter/formats/html.hpp"
#include "exporter/views/page/page.hpp"
#include "exporter/views/page/runbook.hpp"
#include "exporter/views/verdict.hpp"
#include "tests/findings/story.hpp"
#include "tests/support/scene.hpp"

namespace rdma {
namespace {

// The kinds that an output names, each with its severity.
std::set<std::string> named_in(
    const std::string& output,
    const std::function<std::string(const std::string&, std::string_view)>& phrase) {
  std::set<std::string> named;
  for (const FindingKind& kind : all_finding_kinds()) {
    for (const std::string_view severity : kSeverityNames) {
      if (output.find(phrase(kind.name, severity)) != std::string::npos)
        named.insert(fmt::format("{} {}", kind.name, severity));
    }
  }
  return named;
}

std::set<std::string> named_in_metrics(const JudgedView& view) {
  MetricsRenderer renderer({}, [](auto&&...) {});
  const View metrics(view, renderer);
  std::set<std::string> named;
  for (const std::string_view severity : kSeverityNames) {
    for (const auto& [kind, value] :
         metrics.sum_by("rdma_finding", "finding", {{"severity", std::string(severity)}})) {
      named.insert(fmt::format("{} {}", kind, severity));
    }
  }
  return named;
}

std::string_view word_of_check(const Finding& finding) {
  if (finding.severity == Severity::critical || find_kind(finding.kind)->is_leak) return "FAILED";
  return finding.severity == Severity::warning ? "WARNING" : "NOTE";
}

TEST_CASE("Every kind that a scrape can find has a story") {
  const std::vector<Story> stories = all_stories();
  for (const FindingKind& kind : all_finding_kinds()) {
    CAPTURE(kind.name);
    CHECK(std::ranges::count(stories, kind.name, &Story::kind) == (kind.find ? 1 : 0));
    CHECK(render_runbook().find("id=\"" + runbook_anchor(kind) + "\"") != std::string::npos);
  }
}

TEST_CASE("The metrics, show findings, check and the page agree on each kind") {
  for (const Story& story : all_stories()) {
    for (const bool is_bad : {true, false}) {
      CAPTURE(story.kind, is_bad);
      const JudgedView view = play_script(story.script, story.minutes, is_bad).back();
      const std::set<std::string> series = named_in_metrics(view);
      const FindingKind& kind = *find_kind(story.kind);
      CHECK(series.contains(fmt::format("{} {}", kind.name, name_of(kind.severity))) == is_bad);

      // The commands get their findings from the running exporter.
      const FindingReport report =
          parse_findings_json(findings_json(finding_report_of(view))).value();
      const std::string shown = render_findings(report, SIZE_MAX, {});
      const std::string page = render_page(view, {});
      const Verdict verdict = judge(view, report.findings, {}, {});
      CHECK(named_in(shown, [](const auto& name, auto severity) {
              return fmt::format(" {}, {}", name, severity);
            }) == series);
      CHECK(named_in(page, [](const auto& name, auto severity) {
              return fmt::format(">{}, {}", name, severity);
            }) == series);
      for (const Finding& finding : view.findings) {
        const std::string_view word = word_of_check(finding);
        CHECK(verdict.text({}).find(fmt::format("{}: {} ({})\n", word, finding.summary,
                                                finding.kind)) != std::string::npos);
        CHECK(shown.find(finding.summary) != std::string::npos);
        CHECK(page.find(Html(finding.summary).markup()) != std::string::npos);
        CHECK((word != "FAILED" || verdict.exit_status() == 1));
        if (finding.is_advice) continue;
        CHECK((shown + page).find("Nothing is wrong") == std::string::npos);
      }
      CHECK(verdict.findings.size() == view.findings.size());
    }
  }
}

TEST_CASE(
    "A critical finding fails a plain check, and neither an epilog's nor one of the hardware") {
  const JudgedView view =
      play_script([](MadeUpHost& host) { host.port(host.minute == 0 ? kPortActive : kPortDown); },
                  1)
          .back();
  CHECK(judge(view, view.findings, {}, {}).exit_status() == 1);
  CHECK(judge(view, view.findings, {}, {.jobs = {"9"}}).exit_status() == 0);
  CHECK(judge(view, view.findings, {.devices = 1}, {}).exit_status() == 0);
}

TEST_CASE("Only a host without findings is said to be well") {
  const JudgedView view = play_script([](MadeUpHost& host) { host.port(); }, 0).back();
  CHECK(render_findings(finding_report_of(view), SIZE_MAX, {}) == "Nothing is wrong.\n");
}

TEST_CASE("The page ranks a job above its ranks, each with its nearest limit") {
  const auto script = [](MadeUpHost& host) {
    host.use("mr", 80, 1e6);
    host.hold("mr", 2);
    std::vector<Holder>& holders = host.device().holders;
    for (std::uint32_t rank = 1; rank <= 30; ++rank)
      holders.emplace_back(Holder(holders[0])).owner.id.pid += rank;
    Holder& pod = holders.back();
    pod.owner.details =
        std::make_shared<ProcessDetails>(ProcessDetails{{.pod = "web", .name_space = "shop"}});
    pod.held["mr"] = std::make_shared<Holding>(Holding{{20}});
    for (Holder& holder : holders) holder.weight = *holder.amount("mr");
    host.cgroup("/pod", 84, 100);
    host.view.cgroups[0].pids = {pod.owner.id.pid};
  };
  const std::string whole = render_page(play_script(script, 0).back(), {});
  const std::string page = whole.substr(whole.find("id=\"workloads\""));
  CHECK(page.find("job/42") < page.find(">60<"));
  CHECK(page.find(">60<") < page.find("pod/shop/web"));
  CHECK(page.find("84% of", page.find("pod/shop/web")) < page.find("id=\"leaks\""));
}

}  // namespace
}  // namespace rdma
