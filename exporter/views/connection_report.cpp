#include "exporter/views/connection_report.hpp"

#include <fmt/format.h>

#include "base/figures.hpp"
#include "exporter/formats/table.hpp"
#include "exporter/views/json_archive.hpp"
#include "netlink/names.hpp"

namespace rdma {
namespace {

// Which port a QP is on is not kept, so an index is looked up only on a device with one port.
std::string local_address_of(const Peer& peer, const DeviceView& device) {
  if (!peer.local.empty() || device.ports.size() != 1 || !device.ports[0].gids) return peer.local;
  const auto gid = std::ranges::find(*device.ports[0].gids, peer.gid_index, &Gid::index);
  return gid != device.ports[0].gids->end() ? gid->address : "";
}

std::string sentence_on_unread(const std::string& device) {
  return "the QPs of " + device + " cannot be read";
}

void add_rows(const DeviceView& device, const Holder& holder, Time now, ConnectionReport& report) {
  const auto motion = device.motions.find(holder.owner.id);
  for (const auto& [peer, qps] : holder.connections) {
    ConnectionRow row{device.name, holder.owner, peer.address, local_address_of(peer, device),
                      peer.gid_index};
    for (const auto& [state, count] : qps)
      row.qps.push_back({state ? nldev::qp_state_name(state) : "DEVX", count});
    if (motion != device.motions.end() && motion->second.has_moved)
      row.still_seconds = std::floor(Seconds(motion->second.still_for(now)).count());
    report.connections.push_back(std::move(row));
  }
}

}  // namespace

template <typename Archive>
void fields(Archive& json, ConnectionRow::InState& qps) {
  json("state", qps.state);
  json("count", qps.count);
}

template <typename Archive>
void fields(Archive& json, ConnectionRow& row) {
  json("device", row.device);
  fields(json, row.owner);
  json.derived("workload", row.owner.workload_name());
  json("peer", row.peer);
  json("local", row.local);
  json("gid_index", row.gid_index);
  json("qps", row.qps);
  json("still_seconds", row.still_seconds);
}

template <typename Archive>
void fields(Archive& json, ConnectionReport& report) {
  json("source", report.source);
  json("devices", report.devices);
  json("unknowns", report.unknowns);
  json("connections", report.connections);
}

void ConnectionReport::keep_devices(const std::function<bool(const std::string&)>& is_wanted) {
  for (const std::string& device : devices) {
    if (!is_wanted(device)) std::erase(unknowns, sentence_on_unread(device));
  }
  std::erase_if(devices, std::not_fn(is_wanted));
  std::erase_if(connections, [&](const ConnectionRow& row) { return !is_wanted(row.device); });
}

void ConnectionReport::keep_processes(const Selection& selection) {
  if (!selection.names_processes()) return;
  std::set<std::string> doubts;
  std::erase_if(connections, [&](const ConnectionRow& row) {
    if (selection.cannot_judge(row.owner))
      doubts.insert(Selection::sentence_of_doubt(row.device, row.owner));
    return !selection.matches(row.owner);
  });
  unknowns.insert(unknowns.end(), doubts.begin(), doubts.end());
}

ConnectionReport connection_report_of(const HostView& view) {
  ConnectionReport report{std::string(view.source())};
  if (!view.found_devices) report.unknowns.emplace_back("the RDMA devices cannot be listed");
  for (const DeviceView& device : view.devices) {
    report.devices.push_back(device.name);
    if (std::ranges::count(device.kinds, kQp.name) == 0)
      report.unknowns.push_back(sentence_on_unread(device.name));
    for (const Holder& holder : device.holders) add_rows(device, holder, view.now, report);
  }
  return report;
}

std::string render_connections(const ConnectionReport& report, const Terminal& terminal) {
  if (report.connections.empty())
    return report.unknowns.empty() ? "No connected QP was seen.\n" : "";
  std::vector<Cells> rows;
  rows.reserve(report.connections.size());
  bool lacks_a_peer = false;
  for (const ConnectionRow& row : report.connections) {
    std::vector<std::string> qps;
    qps.reserve(row.qps.size());
    for (const auto& [state, count] : row.qps) qps.push_back(fmt::format("{} {}", count, state));
    lacks_a_peer = lacks_a_peer || row.peer.empty();
    rows.push_back(
        {{"device", row.device},
         {"pid", std::to_string(row.owner.id.pid), true},
         {"comm", row.owner.comm},
         {"workload", row.owner.workload_title()},
         {"peer", row.peer.empty() ? "?" : row.peer},
         {"qps", fmt::format("{}", fmt::join(qps, ", "))},
         {"local", row.local},
         {"gid_index", row.gid_index ? std::to_string(*row.gid_index) : "", true},
         {"moved", row.still_seconds ? format_duration(*row.still_seconds) + " ago" : ""}});
  }
  return render_table(rows, terminal) + (lacks_a_peer
                                             ? "? is a QP without a cm_id, whose peer only an "
                                               "exporter with --trace sees as it connects.\n"
                                             : "");
}

std::string connections_json(ConnectionReport report) { return write_report(std::move(report)); }

Result<ConnectionReport> parse_connections_json(std::string_view text) {
  return read_report<ConnectionReport>(text, "a list of connections");
}

}  // namespace rdma
