#include "tests/findings/story.hpp"

namespace rdma {
namespace {

// The twin has one burst.
Story story_of_rise(const char* kind, Counter::Source source, const std::string& counter,
                    double each_minute, const std::string& words) {
  const auto script = [=](MadeUpHost& host) {
    host.port();
    host.count(source, counter,
               each_minute * (host.is_bad ? host.minute : std::min(host.minute, 1)));
  };
  return {kind,
          25,
          script,
          {{{{"device", "d0"}, {"port", "1"}, {"counter", counter}},
            counter + " rises by " + words + " d0 on n1."}}};
}

void fall_every_35_minutes(MadeUpHost& host) {
  host.port();
  const int falls = (host.minute + 33) / 35;
  host.count(Counter::Source::port, "link_downed", std::min(falls, host.is_bad ? 3 : 2));
}

}  // namespace

std::vector<Story> stories_of_ports() {
  using Source = Counter::Source;
  const std::map<std::string, std::string> port = {{"device", "d0"}, {"port", "1"}};
  return {
      {"port_down",
       6,
       [](MadeUpHost& host) {
         host.port(host.is_bad && host.minute < 2 ? kPortActive : kPortDown);
         host.hold("qp", 8);
       },
       {{port, "Port 1 of d0 on n1 is no longer active. job/42 has the most QPs on the device."}}},
      {"port_not_configured",
       16,
       [](MadeUpHost& host) {
         host.port(host.is_bad || host.minute < 10 ? kPortInit : kPortActive);
       },
       {{port, "Port 1 of d0 on n1 has a link, but has not become active."}}},
      {"port_flapping",
       8,
       [](MadeUpHost& host) {
         host.port();
         host.count(Source::port, "link_downed", 200 + std::min(host.minute, host.is_bad ? 4 : 2));
       },
       {{port, "Port 1 of d0 on n1 went down 4 times in 30 minutes."}}},
      {"port_unstable",
       90,
       fall_every_35_minutes,
       {{port, "Port 1 of d0 on n1 went down 3 times in 12 hours."}}},
      {"port_counters_saturated",
       31,
       [](MadeUpHost& host) {
         host.port();
         host.device().counters = {{1, Source::port, Counter::Type::is_saturated,
                                    host.is_bad ? "symbol_error" : "port_xmit_wait", 1}};
       },
       {{port,
         "Port 1 of d0 on n1 has error counters that have stopped at their highest value: 1."}}},
      {"port_slow",
       16,
       [](MadeUpHost& host) {
         host.port().bytes_per_second = 25e9;
         host.port(kPortActive, "d1").bytes_per_second = 50e9;
         host.device().info->board_id = "A";
         host.device("d1").info->board_id = host.is_bad ? "A" : "B";
       },
       {{{{"device", "d0"}, {"port", "1"}, {"board_id", "A"}},
         "Port 1 of d0 on n1 runs at 50% of the rate of the host's fastest such port."}}},
      {"bond_degraded",
       16,
       [](MadeUpHost& host) {
         PortView& bond = host.port();
         bond.bonded_links = 2;
         bond.bonded_links_up = host.is_bad ? 1 : 2;
       },
       {{port, "Port 1 of d0 on n1 has links that are down: 1."}}},
      story_of_rise("port_link_errors", Source::port, "symbol_error", 6, "6 a minute on port 1 of"),
      story_of_rise("port_transport_errors", Source::driver, "packet_seq_err", 1200,
                    "20 a second on port 1 of"),
      story_of_rise("port_paused", Source::netdev, "rx_prio3_pause", 120000,
                    "2k a second on port 1 of"),
      story_of_rise("creations_refused", Source::driver, "create_qp_err", 10, "10 a minute on"),
      {"pcie_link_degraded",
       16,
       [](MadeUpHost& host) {
         host.port();
         host.device().pcie = {{8, 32e9}, {16, 32e9}, {host.is_bad ? 16 : 8, 32e9}};
       },
       {{{{"device", "d0"}},
         "The PCIe path of d0 on n1 has 50% of the bandwidth that its ends allow."}}},
      {"pcie_errors",
       6,
       [](MadeUpHost& host) {
         host.device().pcie =
             PcieLink{.errors = {{"correctable", 900 + host.minute},
                                 {"fatal", host.is_bad && host.minute < 2 ? 0 : 2}}};
       },
       {{{{"device", "d0"}}, "d0 on n1 has reported 2 PCIe errors in 30 minutes."}}},
      // The twin is only renamed.
      {"device_missing",
       9,
       [](MadeUpHost& host) {
         if (host.minute >= 2 && host.is_bad) return;
         host.device(host.minute < 2 ? "d1" : "renamed").info = {.node_guid = "1",
                                                                 .pci_address = "0000:3b:00.0"};
       },
       {{{{"device", "d1"}}, "n1 no longer has d1."}}},
  };
}

}  // namespace rdma
