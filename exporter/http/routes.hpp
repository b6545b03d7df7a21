#pragma once

#include "exporter/http/gate.hpp"
#include "exporter/http/message.hpp"
#include "exporter/metrics/renderer.hpp"
#include "exporter/scrape/scraper.hpp"
#include "exporter/views/page.hpp"

namespace rdma {

// What the routes serve.
struct Site {
  std::function<HostView(const ScrapeRequest&)> scrape;
  const CollectorSet& enabled;
  MetricsRenderer& metrics;
  PageContext page;
};

HttpResponse route(const HttpRequest& request, const Gate::Rules& rules, const Site& site);

}  // namespace rdma
