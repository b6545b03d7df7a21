#pragma once

#include "exporter/formats/terminal.hpp"
#include "exporter/views/selection.hpp"

namespace rdma {

inline constexpr std::string_view kConnectionsPath = "/connections.json";

// One owner's QPs to one peer.
struct ConnectionRow {
  struct InState {
    std::string state;  // DEVX for one whose state is not known
    std::uint32_t count = 0;
  };

  std::string device;
  Owner owner;
  std::string peer;
  std::string local;  // an address
  std::optional<std::uint32_t> gid_index;
  std::vector<InState> qps;
  std::optional<double>
      still_seconds;  // of all the owner's QPs; absent unless they were seen to move
};

struct ConnectionReport {
  std::string source;  // live or replay
  std::vector<std::string> devices;
  std::vector<std::string> unknowns;
  std::vector<ConnectionRow> connections;

  void keep_devices(const std::function<bool(const std::string&)>& is_wanted);
  // An owner that cannot be judged becomes one of the unknowns.
  void keep_processes(const Selection& selection);
};

// The scrape must have listed all connections.
ConnectionReport connection_report_of(const HostView& view);

std::string render_connections(const ConnectionReport& report, const Terminal& terminal);
std::string connections_json(ConnectionReport report);
Result<ConnectionReport> parse_connections_json(std::string_view text);

}  // namespace rdma
