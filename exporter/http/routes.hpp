#pragma once

#include "exporter/http/access_control.hpp"
#include "exporter/http/message.hpp"
#include "exporter/http/request_limit.hpp"
#include "exporter/http/throttled_log.hpp"
#include "exporter/metrics/renderer.hpp"
#include "exporter/scrape/scraper.hpp"
#include "exporter/views/page/page.hpp"

namespace rdma {

// What the routes serve.
struct Site {
  std::function<JudgedView(const ScrapeRequest&)> scrape;
  const CollectorSet& enabled;
  MetricsRenderer& metrics;
  PageContext page;
  RequestLimit scrapes;
  ThrottledLog& log;
  const Judge& judge;
};

HttpResponse route(const HttpRequest& request, const AccessControl::Rules& rules, const Site& site);

}  // namespace rdma
