#include <utf8.h>

#include <nlohmann/json.hpp>
#include <random>

#include "base/printable.hpp"
#include "base/strings.hpp"
#include "exporter/formats/exposition.hpp"
#include "exporter/http/negotiation.hpp"
#include "tests/support/scene.hpp"

namespace rdma {
namespace {

std::string random_text(std::mt19937& random) {
  static constexpr auto kPieces = std::to_array<std::string_view>(
      {"\"", "\\", "\n", "\r", "\x1b", "\xff", "\xc2", "\x9b", "\xe2\x80", "\xae", "\xed\xa0\x80",
       "\xc0\x80", "\xf0\x9f\x98", "é", "a", "\\xff", "} 1", std::string_view("\0", 1)});
  std::string text;
  for (auto pieces = 1 + random() % 4; pieces > 0; --pieces)
    text += kPieces[random() % kPieces.size()];
  return text;
}

TEST_CASE("Text stays as it is unless it is broken or could act") {
  CHECK(printable("größe \"日本\"\n\\") == "größe \"日本\"\n\\");
  CHECK(printable("cut\xe2\x82") == "cut\\xe2\\x82");
  CHECK(printable("\x1b[2J\r\x7f") == "\\x1b[2J\\x0d\\x7f");
  CHECK(printable("\xc2\x9b") == "\\xc2\\x9b");
  CHECK(printable("\xed\xa0\x80") == "\\xed\\xa0\\x80");
}

TEST_CASE("Any bytes give one valid line for each distinct label, in both formats") {
  const Format format = GENERATE(Format::prometheus_text, Format::openmetrics);
  std::mt19937 random(4);
  Samples samples;
  std::set<std::string> expected;
  for (int round = 0; round < 3000; ++round) {
    const std::string text = random_text(random);
    samples.add<metrics::kExporterFoldedOwners>(1, text);
    expected.insert(printable(text));
  }
  const std::string output = render(families_of(samples), format);
  REQUIRE(utf8::is_valid(output));
  REQUIRE(std::none_of(output.begin(), output.end(),
                       [](unsigned char c) { return c < ' ' && c != '\n'; }));
  std::multiset<std::string> found;
  for (const std::string_view line : split(output, '\n')) {
    if (line.starts_with('#')) continue;
    const std::string_view quoted = after(line, "rdma_exporter_folded_owners{device=").value();
    REQUIRE(quoted.ends_with("} 1"));
    // A label's three escapes are JSON's too.
    found.insert(nlohmann::json::parse(quoted.substr(0, quoted.size() - 3)).get<std::string>());
  }
  CHECK(found == std::multiset<std::string>(expected.begin(), expected.end()));
}

template <const Metric& kMetric, typename... Values>
constexpr bool kCanAdd = requires(Samples samples, Values... labels) {
  samples.template add<kMetric>(1, labels...);
};
constexpr Metric kUnlisted{"rdma_unlisted", "device", ""};

TEST_CASE("A sample with the wrong number of labels cannot be written, so it breaks no scrape") {
  using Text = std::string;
  CHECK(kCanAdd<metrics::kResourceCurrent, Text, Text>);
  CHECK(!kCanAdd<metrics::kResourceCurrent, Text>);
  CHECK(!kCanAdd<metrics::kResourceCurrent, Text, Text, Text>);
  CHECK(!kCanAdd<kUnlisted, Text>);
}

TEST_CASE("Any bytes give one valid line of log") {
  std::mt19937 random(5);
  for (int round = 0; round < 500; ++round) {
    const LogFields fields{{"error", random_text(random)}};
    const auto line =
        nlohmann::json::parse("{\"a\":1" + format_log_fields(LogFormat::json, fields) + "}");
    REQUIRE(line.at("error") == printable(fields[0].second));
    REQUIRE(format_log_fields(LogFormat::logfmt, fields).find('\n') == std::string::npos);
  }
  CHECK(format_log_fields(LogFormat::logfmt, {{"a", "b"}, {"c", ""}, {"d", "e f=\""}}) ==
        R"( a=b d="e f=\"")");
}

TEST_CASE("OpenMetrics names a counter's family without its suffix, and keeps every digit") {
  Samples samples;
  samples.add<metrics::kPortTransmitBytes>(9007199254740991.0, "d", "");
  samples.add<metrics::kOwnCpuSeconds>(0.25);
  const std::string text = render(families_of(samples), Format::openmetrics);
  CHECK(text.find("# TYPE rdma_port_transmit_bytes counter\n"
                  "rdma_port_transmit_bytes_total{device=\"d\"} 9007199254740991\n") !=
        std::string::npos);
  CHECK(text.ends_with("process_cpu_seconds_total 0.25\n# EOF\n"));
}

TEST_CASE("The Accept header chooses the format") {
  for (const char* header :
       {"application/openmetrics-text;version=1.0.0,application/"
        "openmetrics-text;version=0.0.1;q=0.75,text/plain;version=0.0.4;q=0.5,*/*;q=0.1",
        "application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.6,text/"
        "plain;version=1.0.0;escaping=allow-utf-8;q=0.4",
        "Application/OpenMetrics-Text; version=\"1.0.0\"", "*/*, application/openmetrics-text"}) {
    CHECK(choose_format(header) == Format::openmetrics);
  }
  for (const char* header : {"", "*/*", "text/html", ";;,=", "application/openmetrics-text;q=0",
                             "application/openmetrics-text;version=2.0.0",
                             "application/openmetrics-text;q=0.3,text/plain;q=0.9"}) {
    CHECK(choose_format(header) == Format::prometheus_text);
  }
  CHECK(choose_format("application/open metrics-text") == Format::prometheus_text);
  CHECK(choose_format(R"( application/openmetrics-text ; version = "1.0.0")") ==
        Format::openmetrics);
  CHECK_FALSE(accepts_gzip("g zip"));
}

TEST_CASE("gzip is used only where it is accepted") {
  for (const char* header : {"gzip", "br, GZIP;q=0.5", "*"}) CHECK(accepts_gzip(header));
  for (const char* header : {"", "identity", "gzip;q=0, *", "notgzip"})
    CHECK(!accepts_gzip(header));
}

}  // namespace
}  // namespace rdma
