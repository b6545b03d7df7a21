#include "tests/findings/story.hpp"
#include "tests/support/catch.hpp"

namespace rdma {
namespace {

using Found = std::set<std::string>;  // each as "kind device"

Found found_in(const std::vector<JudgedView>& views) {
  Found found;
  for (const JudgedView& view : views) {
    for (const Finding& one : view.findings) found.insert(one.kind + " " + one.part(Part::device));
  }
  return found;
}

Found ever_found(int minutes, const Script& script) {
  return found_in(play_script(script, minutes));
}

TEST_CASE("Virtual functions and representors go down and away with their pods") {
  CHECK(ever_found(9, [](MadeUpHost& host) {
          const std::uint32_t state = host.minute % 2 == 0 ? kPortActive : kPortDown;
          host.port(state).is_representor = true;
          if (host.minute < 8) host.port(state, "vf");
          // It is last seen without its parent.
          if (host.minute < 7) host.device("vf").info->parent = "d0";
        }).empty());
}

TEST_CASE("Falls are seen in the state, or in the carrier between scrapes, and not in a reset") {
  CHECK(ever_found(8, [](MadeUpHost& host) {
          host.port(host.minute % 3 == 1 ? kPortDown : kPortActive);
          host.port(kPortActive, "carrier").carrier_losses = std::min(host.minute, 4);
          host.port(kPortActive, "reset");
          host.count(Counter::Source::port, "link_downed", host.minute < 4 ? 200 : 1, "reset");
        }) == Found{"port_down d0", "port_flapping d0", "port_flapping carrier"});
}

TEST_CASE("A carrier that drops while the link stays up is no flapping") {
  CHECK(ever_found(8, [](MadeUpHost& host) {
          host.port().carrier_losses = host.minute;
          host.count(Counter::Source::netdev, "link_down_events_phy", 0);
          host.port(kPortActive, "mlx5").carrier_losses = host.minute;
          host.device("mlx5").info->driver = "mlx5_core";
        }).empty());
}

TEST_CASE("A port is compared link by link, with active ports of its own link layer") {
  CHECK(ever_found(0, [](MadeUpHost& host) {
          host.port().bytes_per_second = 25;
          host.device().ports[0].bonded_links = 2;
          host.port(kPortActive, "bond").bytes_per_second = 50;
          host.device("bond").ports[0].bonded_links = 2;
          host.port(kPortActive, "plain").bytes_per_second = 25;
          host.port(kPortDown, "unplugged").bytes_per_second = 1;
          host.port(kPortActive, "plane").bytes_per_second = 6;
          host.device("plane").info->parent = "d0";
          host.port(kPortActive, "ethernet").bytes_per_second = 12;
          host.device("ethernet").ports[0].link_layer = "Ethernet";
        }) == Found{"port_slow d0"});
}

TEST_CASE("Ports are compared with those in the same place on like cards") {
  // Each digit tells whether one port of a dual-port card has a link.
  const auto [links, odd] = GENERATE(table<std::string, Found>({{"1010", {}},
                                                                {"111010", {}},
                                                                {"1110", {"port_never_up d3"}},
                                                                {"101000", {"port_never_up d4"}}}));
  CHECK(ever_found(0, [&links = links](MadeUpHost& host) {
          for (std::size_t at = 0; at < links.size(); ++at) {
            const std::string name = "d" + std::to_string(at);
            host.port(links[at] == '1' ? kPortActive : kPortDown, name);
            host.device(name).info->driver = "mlx5_core";
            host.device(name).info->pci_address = fmt::format("{}:00.{}", at / 2, at % 2);
          }
        }) == odd);
}

TEST_CASE("A page lasts while its port is down, unless that has been switched off") {
  const bool is_switched_off = GENERATE(true, false);
  Judge judge;
  std::size_t findings = 0;
  for (int minute = 0; minute < 3000; minute += 60) {
    const auto script = [&](MadeUpHost& host) {
      host.port(minute == 0 ? kPortActive : kPortDown).is_switched_off = is_switched_off;
    };
    findings = judge.judge(view_at(script, minute)).findings.size();
  }
  CHECK(findings == (is_switched_off ? 0 : 1));
}

TEST_CASE("Flushes that follow a failure are no completions in error, also as they age") {
  Judge judge;
  Found found;
  for (int tens = 0; tens < 100; ++tens) {
    const auto script = [&](MadeUpHost& host) {
      const double retries = tens > 0 ? 1 : 0;
      const double flushes = 8.0 * std::clamp(tens - 1, 0, 2);
      host.port();
      host.count(Counter::Source::driver, "req_transport_retries_exceeded", retries);
      host.count(Counter::Source::driver, "req_cqe_flush_error", flushes);
      host.count(Counter::Source::driver, "req_cqe_error", retries + flushes);
      host.view.now += std::chrono::seconds(10 * tens);
    };
    found.merge(found_in({judge.judge(view_at(script, 0))}));
  }
  CHECK(found == Found{"retries_exceeded d0"});
}

TEST_CASE("A scrape that is overtaken by a later one does not count a rise twice") {
  Judge judge;
  const auto retries_after = [&](int minute, double total, int began) {
    const auto script = [&](MadeUpHost& host) {
      host.count(Counter::Source::driver, "req_transport_retries_exceeded", total);
    };
    const JudgedView view = judge.judge(view_at(script, minute), view_at(script, began).now);
    return view.findings.empty() ? 0 : view.findings[0].value;
  };
  CHECK(retries_after(0, 100, 0) == 0);
  CHECK(retries_after(2, 104, 2) == 4);
  CHECK(retries_after(3, 100, 1) == 4);
  CHECK(retries_after(4, 104, 4) == 4);
  CHECK(retries_after(5, 0, 5) == 4);
  CHECK(retries_after(6, 1, 6) == 5);
}

TEST_CASE("An idle adapter may slow its PCIe link") {
  CHECK(ever_found(0, [](MadeUpHost& host) {
          host.port(kPortDown);
          host.device().pcie = {{16, 2.5e9}, {16, 32e9}, {16, 32e9}};
        }).empty());
}

TEST_CASE("A lost adapter is missed though its name has passed on, and a bond's halves are not") {
  CHECK(ever_found(1, [](MadeUpHost& host) {
          const auto add = [&](const char* name, const char* address) {
            host.device(name).info = {.node_guid = address, .pci_address = address};
          };
          if (host.minute == 0) {
            add("d1", "5e:00.0");
            add("d2", "86:00.0");
            add("left", "3b:00.0");
            add("right", "3b:00.1");
            add("unreadable", "af:00.0");
          } else {
            add("d1", "86:00.0");
            add("mlx5_bond_0", "3b:00.0");
            host.device("unreadable").info.reset();
          }
        }) == Found{"device_missing d1"});
}

TEST_CASE("Jobs that have started are no forecast") {
  const bool is_a_ramp = GENERATE(true, false);
  CHECK(ever_found(120, [&](MadeUpHost& host) {
          const int since = host.minute - 50;
          const int steps = since <= 0 ? 0 : since <= 15 ? 180 : 360;
          host.use("qp", 500 + (is_a_ramp ? std::clamp(40 * since, 0, 360) : steps), 1000);
        }) == Found{"device_near_limit d0"});
}

TEST_CASE("Forecasts do not flap between bursts") {
  const auto views = play_script(
      [](MadeUpHost& host) {
        const int level = 8400 + 100 * (host.minute / 20);
        host.use("qp", level, 10000);
        host.pin(level, 10000);
        host.cgroup("/a", level, 10000);
      },
      180);
  for (std::size_t minute = 105; minute < views.size(); ++minute) {
    CHECK(std::ranges::count(views[minute].findings, Severity::critical, &Finding::severity) == 4);
  }
}

TEST_CASE("A verdict with a time left replaces the forecast") {
  CHECK(ever_found(60, [](MadeUpHost& host) {
          host.use("qp", 45000 + 150 * host.minute, 60000);
          host.hold("qp", 45000 + 150 * host.minute);
          host.leak("qp").exhaustion = {"device", 60000, 2400};
        }) == Found{"device_near_limit d0", "exhaustion_predicted d0", "qp_leak d0"});
}

TEST_CASE("A finding keeps its labels while the process collector fails") {
  const auto views = play_script(
      [](MadeUpHost& host) {
        Owner& owner = host.hold("qp", 30, 6);
        if (host.minute > 0) owner.details.reset();
      },
      1);
  CHECK(views[1].findings.at(0).about == views[0].findings.at(0).about);
}

TEST_CASE("Each story ends the same when the exporter restarts before every scrape") {
  for (const Story& story : all_stories()) {
    CAPTURE(story.kind);
    std::string saved = Judge().save();
    Findings findings;
    for (int minute = 0; minute <= story.minutes; ++minute) {
      Judge judge;
      REQUIRE(judge.load(saved));
      findings = judge.judge(view_at(story.script, minute)).findings;
      saved = judge.save();
    }
    const auto is_same = [](const Finding& one, const Finding& other) {
      return std::tie(one.kind, one.about, one.value, one.since_seconds) ==
             std::tie(other.kind, other.about, other.value, other.since_seconds);
    };
    CHECK(std::ranges::equal(findings, play_script(story.script, story.minutes).back().findings,
                             is_same));
    CHECK(!Judge().load(saved.substr(0, saved.size() - 1)));
  }
}

TEST_CASE("The cap drops the least grave first, and says so") {
  const auto script = [](MadeUpHost& host) {
    host.view.trace.reset();
    host.port(host.minute == 0 ? kPortActive : kPortDown);
    host.pin(96, 100);
    for (const char* resource : {"pd", "cq", "qp"}) host.use(resource, 9, 10);
  };
  const JudgedView view = play_script(script, 1, true, {.max_findings = 3}).back();
  CHECK(found_in({view}) ==
        Found{"port_down d0", "device_near_limit d0", "memlock_near_limit ", "findings_dropped "});
  CHECK(view.findings.back().value == 3);
}

TEST_CASE("A kind can be switched off, or given another threshold") {
  const auto script = [](MadeUpHost& host) {
    host.pin(96, 100);
    host.use("qp", 6, 10);
  };
  const JudgeSettings settings{{{"device_near_limit", 0.5}}, {"memlock_near_limit"}};
  CHECK(found_in(play_script(script, 0, true, settings)) == Found{"device_near_limit d0"});
}

}  // namespace
}  // namespace rdma
