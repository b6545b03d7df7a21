#include "exporter/views/untracked_json.hpp"

#include "exporter/views/json_archive.hpp"

namespace rdma {
namespace {

// The document has no start times, and its comms are already printable.
Holder& holder_for(const Owner& process, DeviceView& device) {
  const auto found = std::ranges::find_if(device.holders, [&](const Holder& one) {
    return one.owner.id.pid == process.id.pid && printable(one.owner.comm) == process.comm;
  });
  if (found != device.holders.end()) return *found;
  // Only tracing knows the owner of a context whose thread has exited.
  Holder added{device.name, process};
  for (const std::string& kind : device.kinds) added.held.try_emplace(kind);
  const auto place = std::ranges::find_if(
      device.holders, [&](const Holder& one) { return process.id < one.owner.id; });
  return *device.holders.insert(place, std::move(added));
}

}  // namespace

std::string untracked_json(const HostView& view) {
  Json document = {{"source", view.source()}};
  Json& devices = document["devices"] = Json::object();
  for (const DeviceView& device : view.devices) {
    if (!device.has_untracked) continue;
    Json& holders = devices[printable(device.name)] = Json::array();
    for (const Holder& holder : device.holders) {
      if (holder.untracked.empty() || !holder.owner.id.is_process()) continue;
      put_process(holders.emplace_back(Json::object()), holder.owner);
      holders.back()["untracked"] = holder.untracked;
    }
  }
  return document.dump() + "\n";
}

void add_untracked_from(std::string_view json, HostView& view) {
  using Counts = decltype(Holder::untracked);
  std::map<DeviceView*, std::vector<std::pair<Owner, Counts>>> told;
  try {
    const Json document = parse_shallow_json(json);
    if (document.at("source") != view.source()) return;
    for (DeviceView& device : view.devices) {
      const auto holders = document.at("devices").find(printable(device.name));
      if (holders == document.at("devices").end()) continue;
      auto& own = told[&device];
      for (const Json& entry : *holders) {
        JsonReader reader(entry);
        fields(reader, own.emplace_back(Owner(), entry.at("untracked").get<Counts>()).first);
      }
    }
  } catch (const std::exception&) {
    return;  // Any user may have opened that port.
  }
  for (auto& [device, holders] : told) {
    device->has_untracked = true;
    for (auto& [process, counts] : holders) {
      Holder& holder = holder_for(process, *device);
      for (const auto& [kind, count] : counts) holder.add_untracked(kind, count);
    }
  }
}

}  // namespace rdma
