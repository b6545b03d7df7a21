#include "exporter/cli/options.hpp"

#include <fmt/format.h>

#include "base/strings.hpp"
#include "exporter/cli/ceilings.hpp"
#include "exporter/cli/values.hpp"
#include "tests/support/catch.hpp"

namespace rdma {
namespace {

Result<Options> options_from(std::vector<std::string> arguments,
                             const std::map<std::string, std::string>& environment = {}) {
  return parse_options(std::move(arguments), environment);
}

TEST_CASE("An unknown variable is named with the nearest known one") {
  const auto options =
      options_from({}, {{"RDMA_EXPORTER_LEAK_WINDOWS", "2h"}, {"rdma_exporter_trace", "true"}});
  CHECK(options.value().warnings ==
        std::vector<std::string>{
            "RDMA_EXPORTER_LEAK_WINDOWS is not a known variable; the nearest is "
            "RDMA_EXPORTER_LEAK_WINDOW",
            "rdma_exporter_trace is not a known variable; the nearest is RDMA_EXPORTER_TRACE"});
}

TEST_CASE("An unknown variable that may be meant to keep clients out stops the server") {
  const std::string name =
      GENERATE("WEB_CONFIG", "WEBCONFIG_FILE", "TLS_CERT", "BASIC_AUTH", "PASSWORD",
               "LISTEN_ADDRESS", "BIND", "WEB_HOST", "USERNAME", "CRT");
  const Environment variables = {{"RDMA_EXPORTER_" + name, "web.yml"}};
  const auto served = options_from({}, variables);
  REQUIRE(!served);
  CHECK_THAT(served.error().message,
             has_text("RDMA_EXPORTER_" + name + " is not a known variable"));
  CHECK(options_from({"show"}, variables).value().warnings.size() == 1);
}

TEST_CASE("The variables that Kubernetes sets for a Service are no mistakes") {
  const std::string service =
      GENERATE("RDMA_EXPORTER", "RDMA_RESOURCE_EXPORTER", "RDMA_EXPORTER_AUTH_PROXY");
  Environment variables = {{service + "_PORT", "tcp://10.0.0.7:10879"}};
  for (const char* suffix : {"_SERVICE_HOST", "_SERVICE_PORT", "_SERVICE_PORT_HTTPS",
                             "_PORT_10879_TCP", "_PORT_10879_TCP_ADDR"}) {
    variables[service + suffix] = "1";
  }
  CHECK(options_from({}, variables).value().warnings.empty());
}

TEST_CASE("The defaults are the documented ones") {
  const Options options = options_from({}).value();
  CHECK(options.command == Command::serve);
  CHECK(options.listen_addresses.at(0).port == 10879);
  CHECK(!options.scraper.settings.max_owners);
  CHECK(options.scraper.timeout == std::chrono::seconds(10));
  CHECK(options.scraper.enabled == default_collectors());
}

TEST_CASE("Flags go before or after the command, and win over the environment") {
  const Options options =
      options_from(
          {"--ceiling", "qp=5", "print", "--ceiling=mr=6", "--collector.qp", "--owners.max", "9"},
          {{"RDMA_EXPORTER_OWNERS_MAX", "3"},
           {"RDMA_EXPORTER_NO_COLLECTOR_QP", "true"},
           {"RDMA_EXPORTER_COLLECTOR_MR", "false"},
           {"RDMA_EXPORTER_WEB_LISTEN_ADDRESS", "127.0.0.1:1, [::1]:2"}})
          .value();
  CHECK(options.command == Command::print);
  CHECK(options.scraper.settings.ceilings.size() == 2);
  CHECK(options.scraper.settings.max_owners == 9);
  CHECK(options.scraper.enabled.contains(find_collector("qp")));
  CHECK(!options.scraper.enabled.contains(find_collector("mr")));
  CHECK(options.listen_addresses.at(1).host == "::1");
}

TEST_CASE("Without the defaults, only named collectors run") {
  CHECK(options_from({"--collector.mr", "--collector.disable-defaults"}).value().scraper.enabled ==
        CollectorSet{find_collector("devices"), find_collector("mr")});
}

TEST_CASE("Device patterns are anchored, and work together") {
  const NameFilter wants = options_from({"--device.include", "mlx5_.|efa", "--device.exclude=.*_3"})
                               .value()
                               .scraper.settings.wants_device;
  CHECK(wants("mlx5_1"));
  CHECK(!wants("mlx5_10"));
  CHECK(!wants("mlx5_3"));
  CHECK(!wants("efa_0"));
}

std::string spelled(const std::vector<Ceiling>& ceilings) {
  std::string text;
  for (const Ceiling& one : ceilings)
    text += fmt::format("({}|{}|{})", one.device, one.resource, one.value);
  return text;
}

TEST_CASE("Ceilings take counts, and sizes with units") {
  CHECK(spelled(parse_ceilings("mr_bytes=1.5 GB qp=2").value()) == "(|mr_bytes|1500000000)(|qp|2)");
  CHECK(spelled(parse_ceilings("efa:0:QP=130000").value()) == "(efa:0|qp|130000)");
  CHECK(spelled(parse_ceilings("comp_cntr=1,ctx=2").value()) == "(|comp_cntr|1)(|ctx|2)");
  for (const char* wrong : {"",
                            ",",
                            "qp",
                            "qp=",
                            "qp=0",
                            "qp=-1",
                            "qp=1.5",
                            "qp=1GiB",
                            "qps=1",
                            ":qp=1",
                            "mr_bytes=GiB",
                            "qp=1e30",
                            "qp=130,000",
                            "qp=130 000",
                            "mr_bytes=1,5G",
                            "rxe0,rxe1:mr=5",
                            "rxe0 rxe1:mr=5",
                            "rxe0:mr=5:rxe1:mr=5",
                            "rxe0:mr=5rxe1:mr=5",
                            "rxe*:mr=5",
                            "rxe0/1:mr=5",
                            "rxe0|rxe1:mr=5",
                            "'rxe0':mr=5",
                            "rxe0::mr=5"}) {
    INFO(wrong);
    CHECK(!parse_ceilings(wrong));
  }
}

TEST_CASE("Every ceiling of a list applies, in a flag or a variable") {
  for (const char* list : {"rxe0:mr=5,rxe1:mr=6", "rxe0:mr=5 rxe1:mr=6", "rxe0:mr=5; rxe1:mr=6;",
                           "rxe0:mr=5\nrxe1:mr=6\n", " rxe0: mr = 5 , rxe1:MR=6"}) {
    INFO(list);
    for (const auto& options :
         {options_from({"--ceiling", list}), options_from({}, {{"RDMA_EXPORTER_CEILING", list}})}) {
      CHECK(spelled(options.value().scraper.settings.ceilings) == "(rxe0|mr|5)(rxe1|mr|6)");
    }
  }
  // The collector lets the last one win, so the order must be kept.
  CHECK(spelled(options_from({"--ceiling=qp=5", "--ceiling=qp=7,qp=6"})
                    .value()
                    .scraper.settings.ceilings) == "(|qp|5)(|qp|7)(|qp|6)");
}

TEST_CASE("Other lists are split too") {
  using Words = std::vector<std::string>;
  const Selection selection = options_from({"check", "--device", "a b;c", "--pid", "1\n2", "--job",
                                            "3 4", "--comm", "tmux: server"},
                                           {{"RDMA_EXPORTER_POD", "x y,z"}})
                                  .value()
                                  .selection;
  CHECK(selection.devices == Words{"a", "b", "c"});
  CHECK(selection.pids == std::vector<std::uint32_t>{1, 2});
  CHECK(selection.jobs == Words{"3", "4"});
  CHECK(selection.pods == Words{"x", "y", "z"});
  CHECK(selection.comms == Words{"tmux: server"});
  CHECK(options_from({"--web.listen-address=:1, [::1]:2"}).value().listen_addresses.at(1).port ==
        2);
  for (const char* wrong : {"", ":1 :2", ":1;:2", "a;b:1", "a,b:1"})
    CHECK(!parse_listen_addresses(wrong));
}

TEST_CASE("Durations are read as in Prometheus and systemd") {
  const std::map<std::string, double> seconds = {
      {"10", 10},       {"0.5", 0.5},    {"500ms", 0.5},     {"1.5 h", 5400},
      {"1m30s", 90},    {"1m0s", 60},    {"1d", 86400},      {"1w", 604800},
      {"1y", 31536000}, {"90min", 5400}, {"1h 30m", 5400},   {"2 Hours 1sec", 7201},
      {"10S", 10},      {"5MIN", 300},   {"250000us", 0.25}, {"1month", 2629800}};
  for (const auto& [text, value] : seconds) {
    INFO(text);
    CHECK(Seconds(parse_duration(text).value()).count() == value);
  }
  for (const char* wrong :
       {"", "s", "0", "0s", "-1s", "1h30", "1 2s", "1,5s", "1.2.3s", "9y", "inf"}) {
    INFO(wrong);
    CHECK(!parse_duration(wrong));
  }
  CHECK(parse_duration("1H5M").error().message.starts_with("M can mean minutes or months"));
}

TEST_CASE("A sweep period of zero is taken in any unit") {
  for (const char* zero : {"0", " 0.0 ", "0s", "0ms", "0H", "0m0s"}) {
    INFO(zero);
    CHECK(parse_duration_or_zero(zero) == Duration());
  }
  CHECK(parse_duration_or_zero("90") == std::chrono::seconds(90));
  for (const char* wrong : {"", "-1s", "never"}) CHECK(!parse_duration_or_zero(wrong));
}

TEST_CASE("Sizes are read as in Kubernetes") {
  const std::map<std::string, std::uint64_t> bytes = {{"4096", 4096},
                                                      {"1B", 1},
                                                      {"2k", 2000},
                                                      {"2KB", 2000},
                                                      {"2Ki", 2048},
                                                      {"5M", 5'000'000},
                                                      {"5mb", 5'000'000},
                                                      {"95G", 95'000'000'000},
                                                      {"95g", 95'000'000'000},
                                                      {"95GB", 95'000'000'000},
                                                      {"95Gi", 95ULL << 30U},
                                                      {"95 gib", 95ULL << 30U},
                                                      {"1.5Ti", 3ULL << 39U},
                                                      {"1Pi", 1ULL << 50U},
                                                      {"1E", 1'000'000'000'000'000'000},
                                                      {"129e6", 129'000'000}};
  for (const auto& [text, value] : bytes) {
    INFO(text);
    CHECK(parse_size(text).value() == value);
  }
  for (const char* wrong : {"", "0", "G", "5i", "-1G", "95Gbit", "99999999TiB", "1e999", "50%"}) {
    INFO(wrong);
    CHECK(!parse_size(wrong));
  }
  CHECK(parse_size("500m").error().message.ends_with("write M or Mi"));
}

TEST_CASE("Choices and switches take any letter case") {
  const Options options =
      options_from({"show", "QP", "--log.level=WARN", "--log.format=Json"},
                   {{"RDMA_EXPORTER_JSON", "Yes"}, {"RDMA_EXPORTER_KEYS", "OFF"}})
          .value();
  CHECK(options.kind == "qp");
  CHECK(options.log_level == LogLevel::warn);
  CHECK(options.log_format == LogFormat::json);
  CHECK((options.json && !options.keys));
  CHECK(options_from({"check", "--expect-active=ALL"}).value().expectations.are_all_ports_active);
}

TEST_CASE("The limit on requests is node_exporter's, and 0 is none") {
  CHECK(options_from({}).value().max_requests == 40);
  CHECK(options_from({"--web.max-requests=0"}).value().max_requests == 0);
  for (const char* wrong : {"--web.max-requests=-1", "--web.max-requests=many"}) {
    CHECK(!options_from({wrong}));
  }
}

TEST_CASE("An empty path counts as not given, where that is safe") {
  const Options options =
      options_from({"--web.config.file=", "--path.procfs", "",
                    "--path.sysfs=", "--path.pod-logs=", "--path.netns=", "--web.telemetry-path="})
          .value();
  CHECK(options.web_config_file.empty());
  CHECK(options.roots.procfs == Roots().procfs);
  CHECK(options.roots.pod_logs == "/var/log/pods");
  CHECK(options.metrics_path == "/metrics");
  CHECK(options.empty_flags.size() == 6);
  CHECK(options_from({"--web.config.file="}, {{"RDMA_EXPORTER_WEB_CONFIG_FILE", "web.yml"}})
            .value()
            .web_config_file == "web.yml");
  for (const char* unsafe : {"--replay=", "--output=", "--web.listen-address="}) {
    CHECK(!options_from({"print", unsafe}));
  }
}

TEST_CASE("Kubernetes's service links have no effect") {
  const std::string link = "tcp://10.0.0.1:10879";
  for (const std::string& value : {link, std::string("udp://[fd00::1]:53")}) {
    CHECK(options_from({"show"}, {{"RDMA_EXPORTER_PORT", value}}).value().selection.ports.empty());
  }
  CHECK(options_from({"show", "qp"}, {{"RDMA_EXPORTER_PORT", "2"}}).value().selection.ports ==
        std::vector<std::uint32_t>{2});
  // Ignoring this one would make the exporter listen on every address.
  CHECK(!options_from({}, {{"RDMA_EXPORTER_WEB_LISTEN_ADDRESS", link}}));

  // The values of the other links look like real settings, so no flag may have such a name.
  for (const FlagSyntax& flag : program_syntax().flags) {
    const std::string words = fmt::format("-{}-", fmt::join(split_at_any(flag.name, ".-_"), "-"));
    for (const char* part : {"-service-host-", "-service-port-", "-tcp-", "-udp-", "-sctp-"}) {
      CHECK(words.find(part) == std::string::npos);
    }
  }
}

TEST_CASE("A wrong value is blamed on where it came from") {
  CHECK(options_from({}, {{"RDMA_EXPORTER_OWNERS_MAX", "many"}}).error().message ==
        "RDMA_EXPORTER_OWNERS_MAX 'many': expected a whole number above 0");
  CHECK(options_from({"--collector.qp", "--no-collector.qp"}).error().message ==
        "--collector.qp contradicts --no-collector.qp");
}

}  // namespace
}  // namespace rdma
