#include "exporter/http/web_config.hpp"

#include <re2/re2.h>

#include <filesystem>

#include "base/strings.hpp"
#include "exporter/http/tls_section.hpp"
#include "exporter/http/yaml_section.hpp"
#include "host/files.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxConfigBytes = 1U << 20U;

std::vector<std::string> headers_in(const YamlSection& http, Warnings& warnings) {
  http.allow_only({"http2", "headers"});
  if (const auto http2 = http.find("http2"); http2 && http2->boolean()) {
    warnings.push_back(http2->describe("HTTP/2 is not supported, so clients use HTTP/1.1"));
  }
  std::vector<std::string> lines;
  const auto given = http.find("headers");
  if (!given) return lines;
  const YamlSection headers(*given);
  headers.allow_only({"Content-Security-Policy", "Strict-Transport-Security",
                      "X-Content-Type-Options", "X-Frame-Options", "X-XSS-Protection"});
  for (const auto& [name, value] : headers.entries()) {
    if (value.is_unset()) continue;
    // Like Go, send a value that spans lines as one line.
    std::string text(trim(value.text()));
    RE2::GlobalReplace(&text, R"([\r\n\t])", " ");
    if (RE2::PartialMatch(text, "[[:cntrl:]]")) value.refuse("contains a control character");
    if (name != "X-Content-Type-Options") {
      lines.push_back(std::string(name).append(": ").append(text));
    } else if (text != "nosniff") {
      value.refuse("can only be nosniff");
    }
  }
  return lines;
}

std::map<std::string, std::string> password_hashes_in(const YamlSection& users,
                                                      Warnings& warnings) {
  std::map<std::string, std::string> hashes;
  for (const auto& [user, value] : users.entries()) {
    if (user.find(':') != std::string::npos) {
      warnings.push_back(value.describe("cannot log in, because the name contains a colon"));
    }
    const std::string hash(trim(value.text()));
    if (!RE2::FullMatch(hash, R"(\$2[aby]\$(0[4-9]|[12]\d|3[01])\$[./A-Za-z0-9]{53})")) {
      value.refuse("expected a bcrypt hash, such as htpasswd -nB prints");
    }
    hashes.emplace(user, hash);
  }
  return hashes;
}

Seconds rate_interval_in(const YamlValue& interval, Warnings& warnings) {
  if (const auto nanoseconds = parse_number(interval.text())) {
    if (*nanoseconds > 0) {
      warnings.push_back(interval.describe("has no unit, so it is read as nanoseconds"));
    }
    return Seconds(static_cast<double>(*nanoseconds) / 1e9);
  }
  const auto seconds = parse_seconds(interval.text());
  if (!seconds) interval.refuse("expected a duration such as 100ms or 1s");
  return Seconds(*seconds);
}

std::optional<RateLimit> rate_limit_in(const YamlSection& section, Warnings& warnings) {
  section.allow_only({"burst", "interval"});
  RateLimit limit;
  if (const auto burst = section.find("burst")) {
    const auto number = parse_number<std::int64_t>(burst->text());
    if (!number) burst->refuse("expected a whole number");
    limit.burst = *number;
  }
  if (const auto interval = section.find("interval")) {
    limit.interval = rate_interval_in(*interval, warnings);
  }
  if (limit.interval <= Seconds::zero()) {
    if (limit.burst > 0) {
      warnings.push_back(section.whole().describe("has no interval, so it limits nothing"));
    }
    return std::nullopt;
  }
  warnings.push_back(section.whole().describe(
      limit.burst > 0 ? "does not apply to /-/healthy and /-/ready, so that probes keep working"
                      : "has no burst, so every request but /-/healthy and /-/ready gets 429"));
  return limit;
}

// An empty file or section is valid, but it is also what a truncated file looks like.
void warn_of_missing_protection(const YamlSection& file, WebConfig& config) {
  const bool has_users = !config.password_hashes.empty();
  if (!config.tls && !has_users) {
    config.warnings.emplace_back(
        "neither TLS nor passwords are set, so anybody can read the metrics");
  } else if (!config.tls && file.entries().contains("tls_server_config")) {
    config.warnings.emplace_back("tls_server_config has no certificate, so plain HTTP is served");
  } else if (!has_users && file.entries().contains("basic_auth_users")) {
    config.warnings.emplace_back("basic_auth_users has no users, so no password is required");
  }
}

}  // namespace

Result<WebConfig> read_web_config(const std::string& path) {
  const auto content = read_user_file(path, kMaxConfigBytes);
  if (!content) return fail(content.error());
  try {
    const YamlSection file(YamlValue::parse(
        *content, {"tls_server_config", "client_auth_type", "client_ca_file", "client_ca",
                   "client_allowed_sans", "min_version", "cipher_suites", "curve_preferences",
                   "basic_auth_users", "rate_limit"}));
    file.allow_only({"tls_server_config", "basic_auth_users", "http_server_config", "rate_limit"});
    WebConfig config;
    Warnings& warnings = config.warnings;
    if (const auto tls = file.find("tls_server_config")) {
      config.tls =
          read_tls_section(YamlSection(*tls), std::filesystem::path(path).parent_path(), warnings);
    }
    if (const auto users = file.find("basic_auth_users")) {
      config.password_hashes = password_hashes_in(YamlSection(*users), warnings);
    }
    if (const auto http = file.find("http_server_config")) {
      config.headers = headers_in(YamlSection(*http), warnings);
    }
    if (const auto limit = file.find("rate_limit")) {
      config.rate_limit = rate_limit_in(YamlSection(*limit), warnings);
    }
    warn_of_missing_protection(file, config);
    return config;
  } catch (const std::exception& error) {
    return fail(Reason::malformed, path + ": " + error.what());
  }
}

}  // namespace rdma
