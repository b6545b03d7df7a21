#include <re2/re2.h>

#include <cmath>

#include "base/strings.hpp"
#include "exporter/cli/flag.hpp"
#include "exporter/cli/values.hpp"

namespace rdma {
namespace {

// `wants_threshold` narrows the kinds to those that have one.
Result<const FindingKind*> kind_named(std::string_view name, bool wants_threshold) {
  const auto fits = [&](const FindingKind& kind) {
    return wants_threshold ? kind.threshold.unit != Threshold::Unit::none
                           : kind.find != nullptr || kind.alert.file.empty();
  };
  const FindingKind* const found = find_kind(name);
  if (found != nullptr && fits(*found)) return found;
  std::set<std::string_view> names;
  for (const FindingKind& kind : all_finding_kinds()) {
    if (fits(kind)) names.insert(kind.name);
  }
  return fail(Reason::malformed,
              fmt::format("'{}' is not a kind of finding {}; those are {}", name,
                          wants_threshold ? "with a threshold" : "that the exporter judges",
                          fmt::join(names, ", ")));
}

Result<double> parse_threshold(const FindingKind& kind, std::string_view text) {
  const auto number = parse_number<double>(text);
  // No threshold of a finding is under 1%, so a bare 0.9 can only mean 90%.
  if (kind.threshold.unit == Threshold::Unit::share)
    return number > 0.0 && number < 1.0 ? *number : parse_percentage(text);
  if (kind.threshold.unit == Threshold::Unit::seconds) {
    return parse_duration(text).map([](Duration time) { return Seconds(time).count(); });
  }
  if (number > 0.0 && std::isfinite(*number)) return *number;
  return fail(Reason::malformed, "expected a number above 0, of " + kind.threshold.meaning);
}

Result<void> set_thresholds(std::string list, JudgeSettings& settings) {
  // White space separates two thresholds only before a name with its = sign.
  RE2::GlobalReplace(&list, R"(\s+([\w-]+\s*=))", R"(,\1)");
  for (const std::string_view item : split_at_any(list, ",;")) {
    const std::size_t equals = item.find('=');
    if (equals == std::string_view::npos) return fail(Reason::malformed, "expected KIND=VALUE");
    const auto kind = kind_named(trim(item.substr(0, equals)), true);
    if (!kind) return fail(kind.error());
    const auto value = parse_threshold(**kind, trim(item.substr(equals + 1)));
    if (!value) return fail(value.error());
    settings.thresholds[(*kind)->name] = *value;
  }
  return {};
}

Result<void> disable_kinds(const std::string& list, JudgeSettings& settings) {
  for (const std::string& name : parse_word_list(list).value_or(std::vector<std::string>())) {
    const auto kind = kind_named(name, false);
    if (!kind) return fail(kind.error());
    settings.disabled.insert((*kind)->name);
  }
  return {};
}

}  // namespace

std::vector<Flag> finding_flags(JudgeSettings& settings) {
  return {
      {{"finding.threshold", "KIND=VALUE", "Another threshold for a kind of finding; repeatable",
        true},
       "",
       [&settings](const std::string& text) { return set_thresholds(text, settings); }},
      {{"finding.disable", "KIND,...", "Kinds of finding to leave out; repeatable", true},
       "",
       [&settings](const std::string& text) { return disable_kinds(text, settings); }},
      {{"limit.findings", "N", "Findings in a scrape; the least grave are dropped"},
       std::to_string(settings.max_findings),
       into(settings.max_findings, parse_count)},
  };
}

}  // namespace rdma
