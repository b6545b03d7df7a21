// The input is the value of an HTTP header, or the head of a request.

#include <algorithm>
#include <cctype>

#include "exporter/http/negotiation.hpp"
#include "exporter/http/passwords.hpp"
#include "exporter/http/request_head.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rdma {

void fuzz(std::string_view input) {
  std::string lower(input);
  std::transform(lower.begin(), lower.end(), lower.begin(),
                 [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  const auto names = [&](const char* word) { return lower.find(word) != std::string::npos; };
  insist(choose_format(input) != Format::openmetrics || names("application/openmetrics-text"),
         "OpenMetrics is sent only to those who ask");
  insist(!accepts_gzip(input) || names("gzip") || names("*"), "gzip is sent only to those who ask");
  // Well formed, and the hash of no known password.
  static const Passwords passwords({{"user", "$2y$04$" + std::string(53, '.')}});
  insist(passwords.check(input) == Passwords::Verdict::refused, "a guess is refused");
  const auto head = complete_head(input);
  insist(head ? head->size() <= kMaxHeadBytes : input.size() < kMaxHeadBytes, "a head is bounded");
  const std::string changed = in_origin_form(input);
  insist(changed == input || raw_path_of(changed).starts_with('/'), "an address leaves a path");
}

}  // namespace rdma
