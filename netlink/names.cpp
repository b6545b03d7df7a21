#include "netlink/names.hpp"

#include <initializer_list>

namespace rdma::nldev {
namespace {

// `names` are for consecutive values starting at `first`; an empty one marks an unused value.
std::string name_in(std::optional<std::uint32_t> value, std::uint32_t first,
                    std::initializer_list<std::string_view> names) {
  if (!value) return {};
  const std::uint32_t position = *value - first;
  if (position < names.size() && !names.begin()[position].empty()) {
    return std::string(names.begin()[position]);
  }
  return std::to_string(*value);
}

}  // namespace

std::string qp_type_name(std::optional<std::uint32_t> value) {
  if (value == 255U) return "DRIVER";
  return name_in(value, 0,
                 {"SMI", "GSI", "RC", "UC", "UD", "RAW_IPV6", "RAW_ETHERTYPE", "", "RAW_PACKET",
                  "XRC_INI", "XRC_TGT"});
}

std::string qp_state_name(std::optional<std::uint32_t> value) {
  return name_in(value, 0, {"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"});
}

std::string cm_id_state_name(std::optional<std::uint32_t> value) {
  return name_in(value, 0,
                 {"IDLE", "ADDR_QUERY", "ADDR_RESOLVED", "ROUTE_QUERY", "ROUTE_RESOLVED", "CONNECT",
                  "DISCONNECT", "ADDR_BOUND", "LISTEN", "DEVICE_REMOVAL", "DESTROYING",
                  "ADDRINFO_QUERY", "ADDRINFO_RESOLVED"});
}

std::string port_space_name(std::optional<std::uint32_t> value) {
  if (value == 0x2U) return "IPOIB";
  if (value == 0x106U) return "TCP";
  if (value == 0x111U) return "UDP";
  return name_in(value, 0x13F, {"IB"});
}

// The order of Linux 5.8 and later. iproute2 still uses the older one, with DIRECT first.
std::string poll_context_name(std::optional<std::uint32_t> value) {
  return name_in(value, 0, {"SOFTIRQ", "WORKQUEUE", "UNBOUND_WORKQUEUE", "DIRECT"});
}

std::string srq_type_name(std::optional<std::uint32_t> value) {
  return name_in(value, 0, {"BASIC", "XRC", "TM"});
}

std::string migration_state_name(std::optional<std::uint32_t> value) {
  return name_in(value, 0, {"MIGRATED", "REARM", "ARMED"});
}

std::string port_state_name(std::optional<std::uint32_t> value) {
  return name_in(value, 0, {"NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER"});
}

std::string physical_state_name(std::optional<std::uint32_t> value) {
  return name_in(value, 1,
                 {"SLEEP", "POLLING", "DISABLED", "CONFIGURATION_TRAINING", "LINK_UP",
                  "LINK_ERROR_RECOVERY", "PHY_TEST", "", "OFFLINE", "", "TEST"});
}

std::string node_type_name(std::optional<std::uint32_t> value) {
  return name_in(value, 1, {"CA", "SWITCH", "ROUTER", "RNIC", "USNIC", "USNIC_UDP", "UNSPECIFIED"});
}

std::string counter_mode_name(std::optional<std::uint32_t> value) {
  return name_in(value, 0, {"NONE", "AUTO", "MANUAL"});
}

}  // namespace rdma::nldev
