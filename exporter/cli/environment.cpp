#include "exporter/cli/environment.hpp"

#include <re2/re2.h>

#include <cctype>
#include <numeric>
#include <utility>

#include "base/strings.hpp"

namespace rdma {
namespace {

constexpr std::string_view kPrefix = "RDMA_EXPORTER_";
constexpr std::size_t kLongestComparedName = 100;

// For each Service in a namespace, Kubernetes sets these in all its pods.
bool is_service_link(const std::string& variable, const std::string& value) {
  return RE2::FullMatch(
             variable,
             R"(.*_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?))") ||
         (variable.ends_with("_PORT") && RE2::FullMatch(value, R"((tcp|udp|sctp)://\S+:\d+)"));
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at <= to.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

// A name that lacks a word is nearer to the whole name than to a short one with other letters.
const FlagSyntax& nearest_flag(const std::string& name, const std::vector<FlagSyntax>& flags) {
  const std::string typed =
      variable_of(name.substr(0, kLongestComparedName)).substr(kPrefix.size());
  return *std::ranges::min_element(flags, {}, [&](const FlagSyntax& flag) {
    const std::string known = variable_of(flag.name).substr(kPrefix.size());
    const std::size_t distance = edit_distance(typed, known);
    return std::pair(distance > 1 && known.find(typed) == std::string::npos, distance);
  });
}

// Other programs' words for a setting count for more than the spelling.
std::string flag_meant_by(const std::string& name, const std::vector<FlagSyntax>& flags) {
  if (RE2::PartialMatch(name,
                        "(?i)tls|ssl|https|cert|crt|pem|key|auth|user|pass|pwd|cred|secret|token|(^"
                        "|_)ca(_|$)|conf")) {
    return "web.config.file";
  }
  if (RE2::PartialMatch(name, "(?i)bind|listen|addr|(^|_)(host|ip)(_|$)"))
    return "web.listen-address";
  return nearest_flag(name, flags).name;
}

}  // namespace

std::string variable_of(const std::string& flag) {
  std::string name(kPrefix);
  for (const char letter : flag) {
    const auto c = static_cast<unsigned char>(letter);
    name += std::isalnum(c) != 0 ? static_cast<char>(std::toupper(c)) : '_';
  }
  return name;
}

std::vector<std::string> values_in_environment(const FlagSyntax& flag,
                                               const Environment& environment) {
  std::vector<std::string> values;
  const auto found = environment.find(variable_of(flag.name));
  if (found == environment.end() || is_service_link(found->first, found->second)) return values;
  for (const std::string_view value : split(trim(found->second), flag.is_repeatable ? ',' : '\0')) {
    values.emplace_back(trim(value));
  }
  return values;
}

std::vector<UnknownVariable> unknown_variables(const Environment& environment,
                                               const std::vector<FlagSyntax>& flags) {
  std::vector<UnknownVariable> unknown;
  for (const auto& entry : environment) {
    const auto& [variable, value] = entry;
    const auto is_read = [&](const FlagSyntax& flag) {
      return variable_of(flag.name) == entry.first;
    };
    std::string name;
    if (!RE2::FullMatch(variable, "(?i)rdma[_-]?(?:resource[_-]?)?exporter[_.-]+(.+)", &name) ||
        trim(value).empty() || is_service_link(variable, value) ||
        std::ranges::any_of(flags, is_read)) {
      continue;
    }
    const std::string nearest = flag_meant_by(name, flags);
    unknown.push_back(
        {variable + " is not a known variable; the nearest is " + variable_of(nearest),
         nearest == "web.config.file" || nearest == "web.listen-address"});
  }
  return unknown;
}

}  // namespace rdma
