#include "exporter/cli/values.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <initializer_list>

#include "base/strings.hpp"
#include "collectors/processes/schedulers.hpp"
#include "collectors/processes/workload.hpp"

namespace rdma {
namespace {

constexpr std::string_view kListSeparators = ",; \t\r\n";

Failure expected(std::string_view what) {
  return fail(Reason::malformed, "expected " + std::string(what));
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), text) != choices.end();
}

Result<ListenAddress> parse_listen_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  const bool is_bracketed = host.size() > 2 && host.starts_with('[') && host.ends_with(']');
  if (is_bracketed) host = host.substr(1, host.size() - 2);
  if (colon == std::string_view::npos || !port ||
      host.find_first_of(is_bracketed ? "[]/ ;" : "[]/ ;:") != std::string_view::npos) {
    return expected("[HOST]:PORT, such as :10879 or 127.0.0.1:10879, with commas between several");
  }
  return ListenAddress{std::string(host), *port};
}

}  // namespace

Result<std::vector<ListenAddress>> parse_listen_addresses(std::string_view text) {
  std::vector<ListenAddress> addresses;
  for (const std::string_view item : split(trim(text), ',')) {
    auto address = parse_listen_address(trim(item));
    if (!address) return fail(address.error());
    addresses.push_back(std::move(*address));
  }
  if (addresses.empty()) return expected("[HOST]:PORT, such as :10879");
  return addresses;
}

Result<std::string> parse_url_path(std::string_view text) {
  const bool is_plain = std::all_of(text.begin(), text.end(), [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '-' || c == '_' || c == '.';
  });
  // The server removes // and ./ from a request's path, so a path with them would never match.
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
  const std::string given(trim(text));
  if (RE2::PartialMatch(given, R"([\d.]\s*M([^A-Za-z]|$))")) {
    return fail(Reason::malformed, "M can mean minutes or months; write m or month");
  }
  const bool is_bare_number = RE2::FullMatch(given, R"([\d.]+)");
  const auto seconds = parse_seconds(is_bare_number ? given + "s" : given);
  if (!seconds) return expected("a duration such as 500ms, 10s, 1m30s or 1d");
  if (*seconds < 1e-3 || *seconds > 1e8) return expected("a duration from 1ms to 3y");
  return std::chrono::round<Duration>(Seconds(*seconds));
}

Result<Duration> parse_duration_or_zero(std::string_view text) {
  const bool is_zero = parse_number<double>(text) == 0.0 || parse_seconds(trim(text)) == 0.0;
  return is_zero ? Duration() : parse_duration(text);
}

Result<std::size_t> parse_count(std::string_view text) {
  const auto count = parse_number<std::size_t>(text);
  if (count.value_or(0) == 0) return expected("a whole number above 0");
  return *count;
}

Result<std::size_t> parse_count_or_zero(std::string_view text) {
  const auto count = parse_number<std::size_t>(text);
  if (!count) return expected("a whole number, or 0 for no limit");
  return *count;
}

Result<std::uint64_t> parse_size(std::string_view text) {
  constexpr std::string_view kPrefixes = "kmgtpe";
  std::string number;
  std::string prefix;
  std::string binary;
  const bool is_size =
      RE2::FullMatch(lowercase(trim(text)), R"(([\d.]+(?:e[-+]?\d+)?)\s*(?:([kmgtpe])(i?))?b?)",
                     &number, &prefix, &binary);
  if (is_size && trim(text).ends_with('m')) {
    return fail(Reason::malformed, "m means thousandths in Kubernetes; write M or Mi");
  }
  const std::size_t power = prefix.empty() ? 0 : kPrefixes.find(prefix) + 1;
  const double bytes =
      parse_number<double>(number).value_or(0) * std::pow(binary.empty() ? 1000 : 1024, power);
  if (!is_size || bytes < 1 || bytes > 1e19) return expected("a size such as 95Gi, 100GB or 4096");
  return static_cast<std::uint64_t>(std::round(bytes));
}

Result<bool> parse_switch(std::string_view text) {
  const std::string word = lowercase(trim(text));
  if (is_one_of(word, {"true", "t", "1", "yes", "y", "on"})) return true;
  if (is_one_of(word, {"false", "f", "0", "no", "n", "off"})) return false;
  return expected("true or false");
}

Result<double> parse_percentage(std::string_view text) {
  std::string number;
  const bool is_percentage = RE2::FullMatch(std::string(text), R"(([\d.]+)\s*%?\s*)", &number);
  const double percent = is_percentage ? parse_number<double>(number).value_or(0) : 0;
  // A bare 0.9 may be meant as 90% or as 0.9%.
  if (percent <= (text.ends_with('%') ? 0 : 1) || percent > 100) {
    return expected("a percentage up to 100%, such as 90% or 0.5%");
  }
  return percent / 100;
}

Result<std::vector<std::string>> parse_word_list(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : split_at_any(text, kListSeparators)) words.emplace_back(word);
  if (words.empty()) return expected("a value, or several with commas between them");
  return words;
}

Result<std::vector<std::string>> parse_job_list(std::string_view text, bool has_own_pattern) {
  const auto words = parse_word_list(text);
  if (!words) return fail(words.error());
  std::vector<std::string> jobs;
  for (const std::string& word : *words) {
    std::string job = is_opaque_job_id(word) ? word : job_as_typed(word);
    if (const auto number = parse_number_list(word)) job = std::to_string(number->front());
    if (job.empty() && !has_own_pattern) {
      return expected(
          "job ids, as in SLURM_JOB_ID, PBS_JOBID or LSB_JOBID, without a Slurm step or array "
          "index; or give --job.pattern too");
    }
    if (!job.empty()) jobs.push_back(job);
    if (has_own_pattern && job != word) jobs.push_back(word);
  }
  return jobs;
}

Result<std::vector<std::uint32_t>> parse_number_list(std::string_view text) {
  std::vector<std::uint32_t> numbers;
  const auto words = split_at_any(text, kListSeparators);
  for (const std::string_view word : words) {
    const bool is_hex = word.starts_with("0x") || word.starts_with("0X");
    const auto number = parse_number<std::uint32_t>(word.substr(is_hex ? 2 : 0), is_hex ? 16 : 10);
    if (number) numbers.push_back(*number);
  }
  if (words.empty() || numbers.size() != words.size()) {
    return expected("numbers such as 4711 or 0x1267, with commas between them");
  }
  return numbers;
}

Result<std::vector<std::string>> parse_comm_list(std::string_view text) {
  std::vector<std::string> comms;
  for (const std::string_view comm : split(text, ',')) {
    if (!trim(comm).empty()) comms.emplace_back(trim(comm));
  }
  if (comms.empty()) return expected("a name, or several with commas between them");
  // The whole text may also be one name that contains a comma or ends in a space.
  if (comms.front() != text) comms.emplace_back(text);
  return comms;
}

}  // namespace rdma
