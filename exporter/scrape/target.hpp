#pragma once

#include "exporter/scrape/slot.hpp"

namespace rdma {

using Slots = std::map<const CollectorSpec*, std::shared_ptr<Slot>>;

// A device, or the host, in one scrape.
struct Target {
  Device device;  // blank for the host
  std::string identity;
  std::shared_ptr<const Slots> slots;
  std::shared_ptr<ObjectStore> store;
  std::shared_ptr<AdapterGuard> adapter;
  std::map<const CollectorSpec*, Outcome> outcomes;  // in the order of the registry

  // Null unless the collector has succeeded in this scrape.
  ReportRef served(std::string_view collector) const {
    const auto outcome = outcomes.find(find_collector(collector));
    return outcome != outcomes.end() ? outcome->second.served : nullptr;
  }
  // The same, but also null if the result is from an earlier scrape or lacks a part.
  ReportRef fresh(std::string_view collector) const {
    const auto outcome = outcomes.find(find_collector(collector));
    if (outcome == outcomes.end() || !outcome->second.is_fresh) return nullptr;
    return outcome->second.served->problems.empty() ? outcome->second.served : nullptr;
  }
};

}  // namespace rdma
