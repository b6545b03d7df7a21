#pragma once

#include "exporter/metrics/renderer.hpp"
#include "exporter/scrape/scraper.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/fake_host.hpp"

namespace rdma {

using Selector = std::map<std::string, std::string>;  // an empty value matches an absent label
using Sums = std::map<std::string, double>;

// A scrape, and queries over its series.
class View {
 public:
  View() = default;
  View(JudgedView view, MetricsRenderer& renderer)
      : view_(std::move(view)), families_(renderer.render(view_)) {}

  Sums sum_by(std::string_view metric, const std::string& label, const Selector& where = {}) const;
  // The sum of the matching series; absent if there are none.
  std::optional<double> sum(std::string_view metric, const Selector& where = {}) const;
  Sums held(const Selector& where) const {
    return sum_by("rdma_process_resources", "resource", where);
  }
  Sums holders(const std::string& resource) const {
    return sum_by("rdma_process_resources", "comm", {{"resource", resource}});
  }
  // Each as "collector device", and separated by commas.
  std::string failed() const;
  std::size_t series() const;
  const JudgedView& typed() const { return view_; }

 private:
  JudgedView view_;
  MetricFamilies families_;
};

// A scraper on a model host that has one device, mlx5_0, and a process, 100 "app".
struct Scene {
  Scene();

  // The configuration is fixed by the first call.
  Scraper& scraper();
  View scrape(const ScrapeRequest& request = {}) {
    JudgedView view = scraper().scrape(request);
    return {std::move(view), *renderer_};
  }
  std::vector<std::string> warnings();
  // Waits for the workers.
  void stop() { scraper_.reset(); }

  std::shared_ptr<FakeHost> host = std::make_shared<FakeHost>();
  std::uint32_t device = host->add_device("mlx5_0");
  ScraperConfig config;
  std::function<void()> on_warning;

 private:
  std::mutex mutex_;
  std::vector<std::string> warnings_;
  std::unique_ptr<MetricsRenderer> renderer_;
  std::unique_ptr<Scraper> scraper_;
};

// One of tests/data, made by tests/vm/record.
std::string kept_capture(const std::string& name);

}  // namespace rdma
