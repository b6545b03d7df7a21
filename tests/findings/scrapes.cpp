// Prints as JSON the scrapes of each story that has alerts, and of its healthy twin.

#include <iostream>
#include <nlohmann/json.hpp>

#include "exporter/formats/exposition.hpp"
#include "exporter/metrics/renderer.hpp"
#include "tests/findings/story.hpp"

namespace rdma {
namespace {

nlohmann::json scrapes_of(const Story& story, bool is_bad) {
  MetricsRenderer metrics({}, [](auto&&...) {});
  nlohmann::json texts;
  for (const JudgedView& view : play_script(story.script, story.minutes, is_bad)) {
    texts.push_back(render(metrics.render(view), Format::openmetrics));
  }
  return texts;
}

}  // namespace
}  // namespace rdma

int main() try {
  nlohmann::json all;
  for (const rdma::Story& story : rdma::all_stories()) {
    if (story.alerts.empty()) continue;
    const rdma::FindingKind& kind = *rdma::find_kind(story.kind);
    nlohmann::json& one = all[kind.alert_name()];
    one = {{"bad", rdma::scrapes_of(story, true)}, {"healthy", rdma::scrapes_of(story, false)}};
    for (const auto& [labels, text] : story.alerts)
      one["alerts"].push_back({{"labels", labels}, {"text", text + " " + kind.fix}});
  }
  std::cout << all;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
