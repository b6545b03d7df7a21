#include "exporter/cli/ceilings.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/strings.hpp"
#include "exporter/cli/values.hpp"
#include "netlink/resources.hpp"

namespace rdma {
namespace {

constexpr std::string_view kCeilingSyntax =
    "expected [DEVICE:]RESOURCE=N, such as qp=130000 or efa_0:mr_bytes=95GiB";

std::vector<std::string_view> ceiling_resources() {
  std::vector<std::string_view> names;
  names.reserve(nldev::kTables.size() + 2);
  for (const nldev::Table* table : nldev::kTables) names.emplace_back(table->name);
  names.insert(names.end(), {"comp_cntr", "mr_bytes"});
  return names;
}

// A ceiling for a pattern, a list or a quoted name would match no device, and so limit nothing.
bool is_one_device_name(std::string_view name) {
  return !name.empty() && !name.starts_with(':') && !name.ends_with(':') &&
         name.find_first_of(R"(=/\*?|&^$%"'`()[]{}<>)") == std::string_view::npos;
}

Result<Ceiling> parse_ceiling(std::string_view text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos) return fail(Reason::malformed, std::string(kCeilingSyntax));
  const std::string_view subject = text.substr(0, equals);
  const std::size_t colon = subject.rfind(':');
  Ceiling ceiling;
  if (colon != std::string_view::npos) {
    ceiling.device = subject.substr(0, colon);
    if (!is_one_device_name(ceiling.device)) {
      return fail(Reason::malformed,
                  fmt::format("'{}' is not the name of one device; write a ceiling for each, "
                              "such as rxe0:mr=5,rxe1:mr=5",
                              ceiling.device));
    }
  }
  ceiling.resource = lowercase(subject.substr(colon + 1));
  const std::vector<std::string_view> resources = ceiling_resources();
  if (std::ranges::count(resources, ceiling.resource) == 0) {
    return fail(Reason::malformed, fmt::format("'{}' is not a resource; the resources are {}",
                                               ceiling.resource, fmt::join(resources, ", ")));
  }
  const std::string_view amount = text.substr(equals + 1);
  const Result<std::uint64_t> value = ceiling.resource == "mr_bytes"
                                          ? parse_size(amount)
                                          : Result<std::uint64_t>(parse_count(amount));
  if (!value) return fail(value.error());
  ceiling.value = *value;
  return ceiling;
}

}  // namespace

Result<std::vector<Ceiling>> parse_ceilings(std::string_view text) {
  // White space around = and : or before a unit, as in "1.5 GB", does not start a new ceiling.
  std::string list(text);
  RE2::GlobalReplace(&list, R"(\s*([=:])\s*)", R"(\1)");
  RE2::GlobalReplace(&list, R"((=[\d.]+)\s+([A-Za-z]+(?:[\s,;]|$)))", R"(\1\2)");
  std::vector<Ceiling> ceilings;
  for (const std::string& item : parse_word_list(list).value_or(std::vector<std::string>())) {
    auto ceiling = parse_ceiling(item);
    if (!ceiling) return fail(ceiling.error());
    ceilings.push_back(std::move(*ceiling));
  }
  if (ceilings.empty()) return fail(Reason::malformed, std::string(kCeilingSyntax));
  return ceilings;
}

}  // namespace rdma
