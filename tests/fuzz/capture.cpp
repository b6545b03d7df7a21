// The input is a capture. One that opens goes through every collector and view.

#include <utf8.h>

#include "exporter/formats/exposition.hpp"
#include "exporter/metrics/renderer.hpp"
#include "exporter/scrape/scraper.hpp"
#include "exporter/views/failure_json.hpp"
#include "exporter/views/failure_text.hpp"
#include "exporter/views/json.hpp"
#include "exporter/views/leak_json.hpp"
#include "exporter/views/leak_text.hpp"
#include "exporter/views/overview_text.hpp"
#include "exporter/views/page/page.hpp"
#include "host/capture_file.hpp"
#include "host/player.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rdma {
namespace {

void insist_on_text(std::string_view text) {
  insist(utf8::is_valid(text.begin(), text.end()), "output is UTF-8");
  insist(text.find('\x1b') == std::string_view::npos, "output has no escape");
}

void show_everything(const JudgedView& view, MetricsRenderer& metrics, const Growth& growth) {
  insist_on_text(render(metrics.render(view), Format::openmetrics));
  insist_on_text(
      render_overview(view, view.ranked_holders(), SIZE_MAX, &growth, {.is_interactive = true}));
  insist_on_text(overview_json(view, view.ranked_holders(), SIZE_MAX, &growth));
  const LeakReport leaks = leak_report_of(view);
  insist_on_text(render_leaks(leaks, SIZE_MAX, {}));
  insist(parse_leaks_json(leaks_json(leaks)).has_value(),
         "show leaks can read the exporter's answer");
  const FailureReport failures = failure_report_of(view);
  insist_on_text(render_failures(failures, SIZE_MAX, {}));
  insist_on_text(failures_json(failures));
  insist_on_text(diagnosis_json(view, diagnose(view)));
  const FindingReport findings = finding_report_of(view);
  insist_on_text(render_findings(findings, SIZE_MAX, {}));
  insist(parse_findings_json(findings_json(findings)).has_value(),
         "check can read the exporter's answer");
  insist_on_text(verdict_json(
      view, judge(view, view.findings, {.threshold = 0.9, .are_all_ports_active = true},
                  {.jobs = {"3385"}})));
  const std::string page = render_page(view, {"/metrics", "host", ""});
  insist_on_text(page);
  insist(page.find("<svg onload") == std::string::npos, "a comm is no HTML");
}

void play(Capture capture, const std::string& kind) {
  ScraperConfig config{.timeout = std::chrono::hours(1), .is_replay = true};
  config.settings.max_dumped_objects = capture.header.max_dumped_objects;
  config.model.listed_kind = kind;
  if (capture.header.has_all_namespaces) config.enabled.insert(find_collector("netns"));
  config.enabled.merge(tracing_collectors());
  Player player(std::move(capture.passes));
  Scraper scraper(player.host(), config, [](auto&&...) {});
  const ObjectList::Choice choice{kind, {}, false};
  MetricsRenderer metrics(config.settings, [](auto&&...) {});
  std::optional<Growth> growth;
  do {
    const JudgedView view = scraper.scrape({.outwaits_slow_runs = true});
    if (!growth) growth.emplace(view);
    show_everything(view, metrics, *growth);
    write_objects_json(view, kind, ObjectList(view, choice), insist_on_text);
  } while (player.advance());
}

}  // namespace

void fuzz(std::string_view input) {
  constexpr CaptureLimits kSmall{.bytes = 1U << 20U, .records = 2000, .passes = 3};
  auto capture = parse_capture(input, kSmall);
  if (!capture) {
    // A mutation that adds or drops a line would never get past the count at the end.
    const std::string lines(input.substr(0, input.rfind("{\"end\"")));
    const auto count = std::count(lines.begin(), lines.end(), '\n');
    capture = parse_capture(lines + "{\"end\":" + std::to_string(count) + "}", kSmall);
  }
  const std::vector<std::string> kinds = kinds_of_objects();
  if (capture) play(std::move(*capture), kinds[input.size() % kinds.size()]);
}

}  // namespace rdma
