#include "exporter/http/routes.hpp"

#include <fmt/core.h>

#include "base/printable.hpp"
#include "base/strings.hpp"
#include "exporter/http/negotiation.hpp"
#include "exporter/views/connection_report.hpp"
#include "exporter/views/failure_json.hpp"
#include "exporter/views/finding_report.hpp"
#include "exporter/views/leak_json.hpp"
#include "exporter/views/page/runbook.hpp"
#include "exporter/views/untracked_json.hpp"
#include "host/gzip.hpp"

namespace rdma {
namespace {

// The fastest level already makes metrics some ten times smaller.
constexpr int kFastestGzip = 1;

Result<CollectorSet> requested_collectors(const HttpRequest& request, const CollectorSet& enabled) {
  CollectorSet only;
  CollectorSet excluded;
  for (const auto& [key, name] : request.query) {
    // As in node_exporter, a name that is unknown or switched off excludes nothing.
    if (key == "exclude[]") excluded.insert(find_collector(name));
    if (key != "collect[]") continue;
    const CollectorSpec* const spec = find_collector(name);
    if (!enabled.contains(spec)) {
      std::string message =
          "collect[]=" + printable(name) + " is not an enabled collector. Those are:";
      for (const CollectorSpec* choice : enabled) message.append(" ").append(choice->name);
      return fail(Reason::malformed, message);
    }
    only.insert(spec);
  }
  if (excluded.empty()) return only;
  if (!only.empty()) return fail(Reason::malformed, "collect[] and exclude[] cannot be combined");
  // Discovery always stays, so the set is never empty, which would mean every collector.
  for (const CollectorSpec* spec : enabled) {
    if (!excluded.contains(spec) || !spec->is_optional()) only.insert(spec);
  }
  return only;
}

// An invalid timeout header is ignored, so that the scrape still succeeds.
std::optional<Duration> requested_timeout(const HttpRequest& request) {
  constexpr double kDay = 86400;
  const double seconds = parse_number<double>(request.scrape_timeout).value_or(0);
  if (seconds > 0 && seconds < kDay) return std::chrono::duration_cast<Duration>(Seconds(seconds));
  return std::nullopt;
}

// `check` and `top` may ask every few seconds, and each counter costs the firmware a command.
ScrapeRequest sparing_scrape(const HttpRequest& request) {
  return {.timeout = requested_timeout(request), .reuses_counters = true};
}

HttpResponse serve_metrics(const HttpRequest& request, const Site& site) {
  auto only = requested_collectors(request, site.enabled);
  if (!only) return {400, only.error().message + "\n"};
  const Format format = choose_format(request.accept);
  const MetricFamilies families =
      site.metrics.render(site.scrape({requested_timeout(request), std::move(*only)}));
  return {200, render(families, format), content_type_of(format)};
}

HttpResponse html_response(std::string document) {
  return {
      200,
      std::move(document),
      "text/html; charset=utf-8",
      {"Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; img-src data:"}};
}

HttpResponse json_response(std::string document) {
  return {200, std::move(document), "application/json"};
}

HttpResponse serve_page(const HttpRequest& request, const Site& site) {
  PageContext context = site.page;
  context.is_paused =
      std::ranges::any_of(request.query, [](const auto& one) { return one.first == "paused"; });
  const JudgedView view = site.scrape({});
  context.journal = journal_report_of(site.judge.journal(), view);
  return html_response(render_page(view, context));
}

HttpResponse serve_findings(const HttpRequest& request, const Site& site) {
  return json_response(findings_json(finding_report_of(site.scrape(sparing_scrape(request)))));
}

HttpResponse serve_journal(const HttpRequest& request, const Site& site) {
  const JudgedView view = site.scrape({requested_timeout(request)});
  return json_response(journal_json(journal_report_of(site.judge.journal(), view)));
}

HttpResponse serve_connections(const HttpRequest& request, const Site& site) {
  ScrapeRequest scrape = sparing_scrape(request);
  scrape.lists_connections = true;
  return json_response(connections_json(connection_report_of(site.scrape(scrape))));
}

HttpResponse serve_leaks(const HttpRequest& request, const Site& site) {
  std::vector<std::uint32_t> pids;
  for (const auto& [key, value] : request.query) {
    if (key != "pid") continue;
    const auto pid = parse_number<std::uint32_t>(value);
    if (!pid) return {400, "pid=" + printable(value) + " is not a process id\n"};
    pids.push_back(*pid);
  }
  return json_response(leaks_json(leak_report_of(site.scrape(sparing_scrape(request)), pids)));
}

HttpResponse serve_failures(const HttpRequest& request, const Site& site) {
  return json_response(failures_json(failure_report_of(
      site.scrape({requested_timeout(request), {find_collector(collector::kTrace)}}))));
}

// An exporter that does not trace has nothing to tell, so it reads no table.
HttpResponse serve_untracked(const HttpRequest& request, const Site& site) {
  if (!site.enabled.contains(find_collector(kUntracked))) return json_response(untracked_json({}));
  const CollectorSet only = {find_collector(kUntracked), find_collector(collector::kProcess)};
  return json_response(untracked_json(site.scrape({requested_timeout(request), only})));
}

HttpResponse serve_runbook(const HttpRequest& /*request*/, const Site& /*site*/) {
  return html_response(render_runbook());
}

using Handler = HttpResponse (*)(const HttpRequest&, const Site&);

// Null for a path that has no document.
Handler handler_of(std::string_view path, const Site& site) {
  static const std::map<std::string_view, Handler> handlers = {
      {"/", serve_page},
      {kFindingsPath, serve_findings},
      {kJournalPath, serve_journal},
      {kConnectionsPath, serve_connections},
      {kLeaksPath, serve_leaks},
      {kFailuresPath, serve_failures},
      {kUntrackedPath, serve_untracked},
      {kRunbookPath, serve_runbook}};
  if (path == site.page.metrics_path) return serve_metrics;
  return handlers.contains(path) ? handlers.at(path) : nullptr;
}

HttpResponse answer(const HttpRequest& request, const AccessControl::Rules& rules,
                    const Site& site) {
  const std::string_view path = request.path;
  const Handler serve_document = handler_of(path, site);
  if (serve_document == nullptr && !is_probe(path)) return {404, "Not found\n"};
  if (request.method != "GET" && request.method != "HEAD") {
    return {.status = 405, .body = "Method not allowed\n", .headers = {"Allow: GET, HEAD"}};
  }
  // A stuck adapter fails neither probe: restarting the exporter would not fix it.
  if (is_probe(path)) return {200, "OK\n"};
  if (!rules.rate_limiter.admit(Clock::now())) return {429, "Too Many Requests\n"};
  const Passwords::Verdict verdict = rules.passwords.check(request.authorization);
  if (verdict == Passwords::Verdict::busy) {
    site.log.note(LogLevel::warn, "too many passwords wait to be checked", {});
    return {503, "Too many passwords wait to be checked, try again later.\n"};
  }
  if (verdict != Passwords::Verdict::admitted) {
    return {
        .status = 401,
        .body = "Unauthorized\n",
        .headers = {R"(WWW-Authenticate: Basic realm="rdma-resource-exporter", charset="UTF-8")"}};
  }
  const RequestLimit::Place place = site.scrapes.enter();
  if (!place) {
    const std::string most = std::to_string(site.scrapes.most());
    site.log.note(LogLevel::warn, "refused a scrape over --web.max-requests", {{"limit", most}});
    return {503,
            fmt::format("Limit of concurrent requests reached ({}), try again later.\n", most)};
  }
  HttpResponse response = serve_document(request, site);
  response.headers.emplace_back("Vary: Accept, Accept-Encoding");
  if (response.status == 200 && accepts_gzip(request.accept_encoding)) {
    response.body = gzip(response.body, kFastestGzip);
    response.headers.emplace_back("Content-Encoding: gzip");
  }
  return response;
}

}  // namespace

HttpResponse route(const HttpRequest& request, const AccessControl::Rules& rules,
                   const Site& site) {
  HttpResponse response = answer(request, rules, site);
  response.headers.insert(response.headers.end(), rules.headers.begin(), rules.headers.end());
  return response;
}

}  // namespace rdma
