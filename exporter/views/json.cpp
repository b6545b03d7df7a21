#include "exporter/views/json.hpp"

#include <utility>

#include "exporter/views/finding_fields.hpp"
#include "netlink/names.hpp"

namespace rdma {
namespace {

Json document_of(const HostView& view) { return {{"source", view.source()}}; }

Json json_of_faults(const HostView& view) {
  Json faults = Json::array();
  for (const Fault& fault : view.faults) {
    if (fault.is_absent_feature()) continue;
    Json& entry = faults.emplace_back(Json{{"collector", fault.collector}});
    put_text(entry, "device", fault.device);
    entry["reason"] = name_of(fault.error.reason);
    entry["message"] = printable(fault.error.message);
  }
  return faults;
}

Json json_of_port(const PortView& port) {
  Json entry = {{"port", port.number}};
  put_text(entry, "state", nldev::port_state_name(port.state));
  put_text(entry, "physical_state", nldev::physical_state_name(port.physical_state));
  put_text(entry, "link_layer", port.link_layer);
  put_text(entry, "netdev", port.netdev);
  put_number(entry, "rate_bytes_per_second", port.bytes_per_second);
  return entry;
}

Json json_of_device(const DeviceView& device, const Growth* growth) {
  Json entry = {{"device", printable(device.name)}};
  const DeviceInfo info = device.info.value_or(DeviceInfo());
  for (const auto& [name, value] : {std::pair("board_id", info.board_id),
                                    {"driver", info.driver},
                                    {"firmware", info.firmware},
                                    {"netns", info.netns},
                                    {"node_guid", info.node_guid},
                                    {"node_type", info.node_type},
                                    {"parent", info.parent},
                                    {"pci_address", info.pci_address},
                                    {"protocol", info.protocol}}) {
    put_text(entry, name, value);
  }
  Json resources = Json::object();
  for (const Use& use : device.uses) {
    Json& figures = resources[printable(use.resource)] = Json::object();
    put_number(figures, "current", use.current);
    put_number(figures, "max", use.max);
    put_number(figures, "ceiling", use.ceiling);
    if (growth != nullptr) put_number(figures, "growth", growth->of(device, use));
  }
  entry["resources"] = std::move(resources);
  if (device.unsized_mrs() > 0) entry["unsized_mrs"] = device.unsized_mrs();
  Json& ports = entry["ports"] = Json::array();
  for (const PortView& port : device.ports) ports.push_back(json_of_port(port));
  return entry;
}

Json json_of_holder(const Holder& holder, const Growth* growth) {
  Json entry = {{"device", printable(holder.device)}};
  put_process(entry, holder.owner);
  Json gained = Json::object();
  const auto resources = held_resources();
  for (const std::string& resource : std::set<std::string>(resources.begin(), resources.end())) {
    put_number(entry["resources"], resource, holder.amount(resource));
    if (growth != nullptr) put_number(gained, resource, growth->of(holder, resource));
  }
  for (const auto& [kind, count] : holder.untracked) entry["untracked"][printable(kind)] = count;
  if (holder.unsized_mrs() > 0) entry["unsized_mrs"] = holder.unsized_mrs();
  if (growth != nullptr) entry["growth"] = std::move(gained);
  return entry;
}

Json json_of_row(const ObjectRow& row) {
  Json entry = {{"device", printable(row.device)}};
  for (const nldev::Detail& detail : row.details) {
    const std::string name = printable(detail.name);
    if (const auto* const text = std::get_if<std::string>(&detail.value)) {
      put_text(entry, name, *text);
    } else {
      std::visit([&](const auto& number) { entry[name] = number; }, detail.value);
    }
  }
  if (row.owner != nullptr) put_process(entry, *row.owner);
  return entry;
}

}  // namespace

std::string overview_json(const HostView& view, const std::vector<const Holder*>& holders,
                          std::size_t top, const Growth* growth) {
  Json devices = Json::array();
  for (const DeviceView& device : view.devices) devices.push_back(json_of_device(device, growth));
  Json rows = Json::array();
  for (const Holder* holder : holders) {
    if (rows.size() < top) rows.push_back(json_of_holder(*holder, growth));
  }
  Json document = document_of(view);
  document["faults"] = json_of_faults(view);
  if (view.found_devices) {
    document["devices"] = std::move(devices);
    document["holders"] = std::move(rows);
  }
  if (const auto notes = view.disagreements(); !notes.empty())
    document["notes"] = json_of_texts(notes);
  return document.dump() + "\n";
}

// The objects are written one by one, into the last member of the document.
void write_objects_json(const HostView& view, const std::string& kind, const ObjectList& objects,
                        const std::function<void(std::string_view)>& write) {
  Json document = document_of(view);
  document["faults"] = json_of_faults(view);
  document["kind"] = kind;
  document["objects"] = Json::array();
  const std::string frame = document.dump() + "\n";
  const std::size_t inside = frame.rfind(']');
  write(frame.substr(0, inside));
  const char* separator = "";
  objects.each([&](const ObjectRow& row) {
    write(std::exchange(separator, ",") + json_of_row(row).dump());
  });
  write(frame.substr(inside));
}

std::string verdict_json(const HostView& view, const Verdict& verdict) {
  Json document = document_of(view);
  document["verdict"] = verdict.name();
  document["failures"] = json_of_texts(verdict.failures);
  document["unknowns"] = json_of_texts(verdict.unknowns);
  if (!verdict.warnings.empty()) document["warnings"] = json_of_texts(verdict.warnings);
  if (!verdict.notes.empty()) document["notes"] = json_of_texts(verdict.notes);
  JsonWriter{document}("findings", verdict.findings);
  return document.dump() + "\n";
}

std::string diagnosis_json(const HostView& view, const std::vector<Diagnosis>& findings) {
  Json document = document_of(view);
  Json& list = document["findings"] = Json::array();
  for (const Diagnosis& finding : findings) {
    Json& entry =
        list.emplace_back(Json{{"level", finding.level_name()}, {"subject", finding.subject}});
    put_text(entry, "seen", finding.seen);
    put_text(entry, "lost", finding.lost);
    put_text(entry, "mend", finding.fix);
  }
  return document.dump() + "\n";
}

}  // namespace rdma
