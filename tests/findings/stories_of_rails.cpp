#include "tests/findings/story.hpp"

namespace rdma {
namespace {

// Four like cards, of which this gives the first.
PortView& first_of_four(MadeUpHost& host, const std::function<void(PortView&)>& set_up) {
  for (const std::string name : {"d3", "d2", "d1", "d0"}) {
    set_up(host.port(kPortActive, name));
    host.device(name).info->driver = "bnxt_en";
  }
  return host.device().ports[0];
}

void give_address(PortView& port) {
  port.netdev = "eth";
  port.mtu = 9000;
  port.gids = {{3, "192.0.2.1", true, "eth"}};
}

// The job has gone by the time that the counter is read.
Story story_of_step(const char* kind, const std::string& counter, const std::string& harmless,
                    const std::string& words) {
  const auto script = [=](MadeUpHost& host) {
    host.port();
    host.device().kinds = {"qp"};
    if (host.minute < 2) {
      host.hold("qp", 4);
      host.device().holders[0].held["qp"] =
          std::make_shared<Holding>(Holding{{4}, {{Traits{.port = 1}, {4}}}});
    }
    const double step = host.minute < 2 ? 5 : 6;
    host.count(Counter::Source::driver, counter,
               host.is_bad || counter == "req_cqe_error" ? step : 5);
    host.count(Counter::Source::driver, harmless, host.is_bad ? 5 : step);
  };
  return {kind,
          2,
          script,
          {{{{"device", "d0"}, {"port", "1"}, {"workload", "job/42"}},
            "Port 1 of d0 on n1 " + words + ": 1. job/42 had QPs on it."}}};
}

Story story_of_gpu(const char* kind, void (*spoil)(PciBus&)) {
  return {
      kind, 0, [spoil](MadeUpHost& host) {
        host.view.pci = {.gpus = {{"0000:17:00.0", {}, {}, false, "identity"}}, .has_dmabuf = true};
        if (host.is_bad) spoil(host.view.pci);
      }};
}

}  // namespace

std::vector<Story> stories_of_rails() {
  const std::map<std::string, std::string> port = {{"device", "d0"}, {"port", "1"}};
  return {
      // The twin gains an address, and keeps the one that it had.
      {"gid_moved",
       8,
       [](MadeUpHost& host) {
         PortView& first = first_of_four(host, give_address);
         if (host.minute < 2) return;
         if (host.is_bad) first.gids->clear();
         first.gids->push_back({5, "192.0.2.1", true, "eth"});
       },
       {{port, "Port 1 of d0 on n1 now has its GID at index 5."}}},
      // The twin loses only a pod's.
      {"port_without_address",
       8,
       [](MadeUpHost& host) {
         PortView& only = host.port();
         give_address(only);
         only.gids->push_back({5, "192.0.2.9", true, "net1", false});
         if (host.minute >= 2) only.gids->erase(only.gids->begin() + (host.is_bad ? 0 : 1));
       },
       {{port, "Port 1 of d0 on n1 is active, but lacks its routable GID."}}},
      {"port_mtu_low",
       6,
       [](MadeUpHost& host) { first_of_four(host, give_address).mtu = host.is_bad ? 1500 : 4200; },
       {{port, "Port 1 of d0 on n1 has an MTU of only 1500."}}},
      {"ipoib_down",
       16,
       [](MadeUpHost& host) {
         first_of_four(host, [&](PortView& one) { one.is_ipoib_up = host.is_bad; }).is_ipoib_up =
             !host.is_bad;
       },
       {{port, "Port 1 of d0 on n1 is active, but its IPoIB interface is down."}}},
      {"port_never_up",
       16,
       [](MadeUpHost& host) {
         PortView& first = first_of_four(host, give_address);
         first.state = kPortDown;
         first.is_switched_off = !host.is_bad;
       },
       {{port, "Port 1 of d0 on n1 has no link, unlike its siblings."}}},
      {"adapter_without_device",
       16,
       [](MadeUpHost& host) {
         using enum PciFunction::State;
         host.view.pci.functions = {{"0000:3b:00.0", "mlx5_core", host.is_bad ? no_device : pod}};
       },
       {{{{"pci_address", "0000:3b:00.0"}},
         "The adapter at 0000:3b:00.0 on n1 has no RDMA device."}}},
      story_of_step("retries_exceeded", "req_transport_retries_exceeded", "local_ack_timeout_err",
                    "has had QPs that ran out of retries"),
      story_of_step("completion_errors", "req_cqe_error", "req_cqe_flush_error",
                    "has had completions in error"),
      {"adapter_not_answering",
       1,
       [](MadeUpHost& host) {
         host.count(Counter::Source::driver, "no_completion_cmds", host.is_bad ? 1 : 0);
       },
       {{{{"device", "d0"}}, "d0 on n1 has left commands unanswered: 1."}}},
      // The twin had its fault before the exporter began.
      {"firmware_unhealthy",
       2,
       [](MadeUpHost& host) {
         const bool has_failed = !host.is_bad || host.minute > 0;
         host.device().pcie = PcieLink{.health = {{"fw", has_failed, has_failed ? 1.0 : 0}}};
       },
       {{{{"device", "d0"}}, "The firmware of d0 on n1 has reported a fault."}}},
      story_of_gpu("acs_redirects", [](PciBus& bus) { bus.gpus[0].acs_redirects = true; }),
      story_of_gpu("iommu_translates", [](PciBus& bus) { bus.gpus[0].iommu_mode = "DMA-FQ"; }),
      story_of_gpu("no_gpu_memory_access", [](PciBus& bus) { bus.has_dmabuf = false; }),
      {"process_far_from_adapter", 0,
       [](MadeUpHost& host) {
         host.device().pcie = PcieLink{.local_cpus = "0000,0000ffff"};
         host.hold("qp", 1).details = std::make_shared<ProcessDetails>(
             ProcessDetails{.allowed_cpus = host.is_bad ? "00ff,00000000" : "00ff,00000100"});
       }},
  };
}

}  // namespace rdma
