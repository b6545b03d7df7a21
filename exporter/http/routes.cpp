#include "exporter/http/routes.hpp"

#include "base/strings.hpp"
#include "exporter/formats/printable.hpp"
#include "exporter/http/negotiation.hpp"
#include "host/gzip.hpp"

namespace rdma {
namespace {

// The fastest level already makes metrics some ten times smaller.
constexpr int kFastestGzip = 1;

Result<CollectorSet> requested_collectors(const HttpRequest& request, const CollectorSet& enabled) {
  CollectorSet only;
  for (const auto& [key, name] : request.query) {
    if (key != "collect[]") continue;
    const CollectorSpec* const spec = find_collector(name);
    if (!enabled.contains(spec)) {
      std::string message = "collect[]=" + printable(name) + " is no enabled collector. Those are:";
      for (const CollectorSpec* choice : enabled) message.append(" ").append(choice->name);
      return fail(Reason::malformed, message);
    }
    only.insert(spec);
  }
  return only;
}

// A header that makes no sense is ignored: a scrape is worth more than an error.
std::optional<Duration> requested_timeout(const HttpRequest& request) {
  constexpr double kDay = 86400;
  const double seconds = parse_number<double>(request.scrape_timeout).value_or(0);
  if (seconds > 0 && seconds < kDay) return std::chrono::duration_cast<Duration>(Seconds(seconds));
  return std::nullopt;
}

HttpResponse serve_metrics(const HttpRequest& request, Scraper& scraper) {
  auto only = requested_collectors(request, scraper.enabled());
  if (!only) return {400, only.error().message + "\n"};
  const Format format = choose_format(request.accept);
  return {200, render(scraper.scrape({requested_timeout(request), std::move(*only)}), format),
          content_type_of(format)};
}

HttpResponse serve_page(Scraper& scraper, const PageContext& page) {
  return {
      200,
      render_page(overview_of(scraper.scrape()), page),
      "text/html; charset=utf-8",
      {"Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; img-src data:"}};
}

HttpResponse answer(const HttpRequest& request, const Gate::Rules& rules, Scraper& scraper,
                    const PageContext& page) {
  const std::string_view path = request.path;
  const std::string& metrics_path = page.metrics_path;
  const bool is_probe = path == "/-/healthy" || path == "/-/ready";
  if (path != metrics_path && path != "/" && !is_probe) return {404, "Not found\n"};
  if (request.method != "GET" && request.method != "HEAD") {
    return {.status = 405, .body = "Method not allowed\n", .headers = {"Allow: GET, HEAD"}};
  }
  // A stuck adapter fails neither probe: a restart would mend nothing, and lose the MR ages.
  if (is_probe) return {200, "OK\n"};
  if (!rules.rate_limiter.admit(Clock::now())) return {429, "Too Many Requests\n"};
  if (!rules.passwords.admit(request.authorization)) {
    return {
        .status = 401,
        .body = "Unauthorized\n",
        .headers = {R"(WWW-Authenticate: Basic realm="rdma-resource-exporter", charset="UTF-8")"}};
  }
  HttpResponse response =
      path == metrics_path ? serve_metrics(request, scraper) : serve_page(scraper, page);
  response.headers.emplace_back("Vary: Accept, Accept-Encoding");
  if (response.status == 200 && accepts_gzip(request.accept_encoding)) {
    response.body = gzip(response.body, kFastestGzip);
    response.headers.emplace_back("Content-Encoding: gzip");
  }
  return response;
}

}  // namespace

HttpResponse route(const HttpRequest& request, const Gate::Rules& rules, Scraper& scraper,
                   const PageContext& page) {
  HttpResponse response = answer(request, rules, scraper, page);
  response.headers.insert(response.headers.end(), rules.headers.begin(), rules.headers.end());
  return response;
}

}  // namespace rdma
