#include "exporter/cli/values.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <initializer_list>

#include "base/strings.hpp"
#include "collectors/processes/workload.hpp"

namespace rdma {
namespace {

Failure expected(std::string_view what) {
  return fail(Reason::malformed, "expected " + std::string(what));
}

using Units = std::initializer_list<std::pair<std::string_view, double>>;

// A positive number and one of the units.
std::optional<double> parse_quantity(std::string_view text, Units units) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_number<double>(text.substr(0, digits));
  for (const auto& [unit, factor] : units) {
    if (number > 0.0 && trim(text.substr(digits)) == unit) return *number * factor;
  }
  return std::nullopt;
}

Result<std::uint64_t> parse_bytes(std::string_view text) {
  constexpr double kKi = 1024;
  const auto bytes = parse_quantity(text, {{"", 1},
                                           {"B", 1},
                                           {"kB", 1e3},
                                           {"KB", 1e3},
                                           {"MB", 1e6},
                                           {"GB", 1e9},
                                           {"TB", 1e12},
                                           {"KiB", kKi},
                                           {"MiB", kKi * kKi},
                                           {"GiB", kKi * kKi * kKi},
                                           {"TiB", kKi * kKi * kKi * kKi}});
  if (!bytes || *bytes < 1 || *bytes > 1e19) return expected("a size such as 95GiB, 100GB or 4096");
  return static_cast<std::uint64_t>(std::round(*bytes));
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), text) != choices.end();
}

}  // namespace

Result<ListenAddress> parse_listen_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  const bool is_bracketed = host.size() > 2 && host.starts_with('[') && host.ends_with(']');
  if (is_bracketed) host = host.substr(1, host.size() - 2);
  if (colon == std::string_view::npos || !port ||
      host.find_first_of(is_bracketed ? "[]/ " : "[]/ :") != std::string_view::npos) {
    return expected("[HOST]:PORT, such as :10879 or 127.0.0.1:10879");
  }
  return ListenAddress{std::string(host), *port};
}

Result<std::string> parse_url_path(std::string_view text) {
  const bool is_plain = std::all_of(text.begin(), text.end(), [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '-' || c == '_' || c == '.';
  });
  // The server tidies the paths of requests, so an untidy one would never match.
  const bool is_tidy = text.find("//") == std::string_view::npos &&
                       text.find("./") == std::string_view::npos && !text.ends_with('.');
  if (!text.starts_with('/') || !is_plain || !is_tidy || text.starts_with("/-/")) {
    return expected("a path such as /metrics, of letters, digits and / - _ .");
  }
  return std::string(text);
}

Result<std::string> parse_path(std::string_view text) {
  if (text.empty()) return expected("a path");
  return std::string(text);
}

Result<Duration> parse_duration(std::string_view text) {
  const auto seconds =
      parse_quantity(text, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}});
  if (!seconds || *seconds < 1e-3 || *seconds > 1e8) {
    return expected("a duration such as 500ms, 10s, 15m or 1h");
  }
  return std::chrono::duration_cast<Duration>(Seconds(*seconds));
}

Result<std::size_t> parse_count(std::string_view text) {
  const auto count = parse_number<std::size_t>(text);
  if (count.value_or(0) == 0) return expected("a whole number above 0");
  return *count;
}

Result<Ceiling> parse_ceiling(std::string_view text) {
  const std::size_t equals = text.rfind('=');
  const std::string_view subject = text.substr(0, equals);
  const std::size_t colon = subject.rfind(':');
  if (equals == std::string_view::npos || colon == 0) {
    return expected("[DEVICE:]RESOURCE=N, such as qp=130000 or efa_0:mr_bytes=95GiB");
  }
  Ceiling ceiling;
  if (colon != std::string_view::npos) ceiling.device = subject.substr(0, colon);
  ceiling.resource = subject.substr(colon + 1);
  if (!is_one_of(ceiling.resource,
                 {"pd", "cq", "qp", "mr", "cm_id", "srq", "ctx", "comp_cntr", "mr_bytes"})) {
    return expected("a resource out of pd, cq, qp, mr, cm_id, srq, ctx, comp_cntr and mr_bytes");
  }
  const std::string_view amount = text.substr(equals + 1);
  const Result<std::uint64_t> value = ceiling.resource == "mr_bytes"
                                          ? parse_bytes(amount)
                                          : Result<std::uint64_t>(parse_count(amount));
  if (!value) return fail(value.error());
  ceiling.value = *value;
  return ceiling;
}

Result<bool> parse_switch(std::string_view text) {
  if (is_one_of(text, {"true", "1", "yes", "on", "TRUE", "True"})) return true;
  if (is_one_of(text, {"false", "0", "no", "off", "FALSE", "False"})) return false;
  return expected("true or false");
}

Result<double> parse_percentage(std::string_view text) {
  const double percent = parse_quantity(text, {{"", 1}, {"%", 1}}).value_or(0);
  // A bare 0.9 may be meant as 90% or as 0.9%.
  if (percent <= (text.ends_with('%') ? 0 : 1) || percent > 100) {
    return expected("a percentage up to 100%, such as 90% or 0.5%");
  }
  return percent / 100;
}

Result<std::vector<std::string>> parse_word_list(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : split(text, ',')) {
    if (!trim(word).empty()) words.emplace_back(trim(word));
  }
  if (words.empty()) return expected("a value, or several with commas between them");
  return words;
}

Result<std::vector<std::string>> parse_job_list(std::string_view text) {
  auto jobs = parse_word_list(text);
  if (!jobs) return jobs;
  for (std::string& job : *jobs) {
    if (is_opaque_job_id(job)) continue;
    const auto number = parse_number_list(job);
    if (!number) return expected("Slurm's job ids, as in SLURM_JOB_ID: no step or array index");
    job = std::to_string(number->front());
  }
  return jobs;
}

Result<std::vector<std::uint32_t>> parse_number_list(std::string_view text) {
  std::vector<std::uint32_t> numbers;
  const auto words = split(text, ',');
  for (const std::string_view padded : words) {
    const std::string_view word = trim(padded);
    const bool is_hex = word.starts_with("0x") || word.starts_with("0X");
    const auto number = parse_number<std::uint32_t>(word.substr(is_hex ? 2 : 0), is_hex ? 16 : 10);
    if (number) numbers.push_back(*number);
  }
  if (words.empty() || numbers.size() != words.size()) {
    return expected("numbers such as 4711 or 0x1267, with commas between them");
  }
  return numbers;
}

}  // namespace rdma
