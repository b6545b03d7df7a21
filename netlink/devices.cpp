#include "netlink/devices.hpp"

#include <cerrno>

#include "netlink/exchange.hpp"
#include "netlink/protocol.hpp"

namespace rdma::nldev {
namespace {

Device decode_device(const Message& message) {
  Device device;
  bool has_index = false;
  message.each([&](const Attribute& attribute) {
    switch (attribute.type()) {
      case RDMA_NLDEV_ATTR_DEV_INDEX:
        device.index = attribute.u32();
        has_index = true;
        break;
      case RDMA_NLDEV_ATTR_DEV_NAME:
        device.name = attribute.text();
        break;
      case RDMA_NLDEV_ATTR_PORT_INDEX:
        device.highest_port = attribute.u32();
        break;
      case RDMA_NLDEV_ATTR_DEV_NODE_TYPE:
        device.node_type = attribute.u8();
        break;
      case RDMA_NLDEV_ATTR_NODE_GUID:
        device.node_guid = attribute.u64();
        break;
      case RDMA_NLDEV_ATTR_FW_VERSION:
        device.firmware = attribute.text();
        break;
      case RDMA_NLDEV_ATTR_DEV_PROTOCOL:
        device.protocol = attribute.text();
        break;
      case kAttrDeviceType:
        device.is_smi = attribute.u8() == 1;
        break;
      case kAttrParentName:
        device.parent = attribute.text();
        break;
      default:
        break;
    }
  });
  message.require(has_index && !device.name.empty());
  return device;
}

SummaryEntry decode_summary_entry(const Attribute& nest) {
  SummaryEntry entry;
  std::optional<std::uint64_t> current;
  nest.each([&](const Attribute& field) {
    if (field.type() == RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME) entry.resource = field.text();
    if (field.type() == RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR) current = field.u64();
    if (field.type() == kAttrSummaryEntryMax) entry.max = field.u64();
  });
  nest.require(current && !entry.resource.empty());
  entry.current = current.value_or(0);
  return entry;
}

}  // namespace

Result<std::vector<Device>> list_devices(Host& host) {
  std::vector<Device> devices;
  const auto visit = [&](const Message& message) {
    devices.push_back(decode_device(message));
    return Progress::advanced;
  };
  const auto dumped = run_dump(host, Request::dump(RDMA_NLDEV_CMD_GET), "device list", visit);
  if (!dumped) return fail(dumped.error());
  return devices;
}

// Query each port separately: a dump stops at the first port that fails, yet reports success.
Result<Port> get_port(Host& host, std::uint32_t device, std::uint32_t port) {
  Port result;
  const auto request = Request::get(RDMA_NLDEV_CMD_PORT_GET)
                           .with(RDMA_NLDEV_ATTR_DEV_INDEX, device)
                           .with(RDMA_NLDEV_ATTR_PORT_INDEX, port);
  const auto got = run_get(host, request, "port query", [&](const Message& message) {
    message.each([&](const Attribute& field) {
      if (field.type() == RDMA_NLDEV_ATTR_PORT_STATE) result.state = field.u8();
      if (field.type() == RDMA_NLDEV_ATTR_PORT_PHYS_STATE) result.physical_state = field.u8();
      if (field.type() == RDMA_NLDEV_ATTR_NDEV_NAME) result.netdev = field.text();
    });
  });
  if (!got) return fail(got.error());
  return result;
}

// The dump form ignores DRIVER_DETAILS, and so would leave out driver QPs such as EFA's.
Result<Summary> get_summary(Host& host, std::uint32_t device) {
  Summary summary;
  const auto request = Request::get(RDMA_NLDEV_CMD_RES_GET)
                           .with(RDMA_NLDEV_ATTR_DEV_INDEX, device)
                           .with_flag(kAttrDriverDetails);
  const auto got = run_get(host, request, "resource summary", [&](const Message& message) {
    message.each(RDMA_NLDEV_ATTR_RES_SUMMARY, [&](const Attribute& table) {
      table.each(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY,
                 [&](const Attribute& entry) { summary.push_back(decode_summary_entry(entry)); });
    });
    message.require(!summary.empty());
  });
  if (!got) return fail(explain(host, device, got.error()));
  return summary;
}

Result<bool> namespaces_share_devices(Host& host) {
  std::optional<bool> shared;
  const auto got = run_get(host, Request::get(RDMA_NLDEV_CMD_SYS_GET), "namespace mode",
                           [&](const Message& message) {
                             message.each(RDMA_NLDEV_SYS_ATTR_NETNS_MODE,
                                          [&](const Attribute& mode) { shared = mode.u8() != 0; });
                             message.require(shared.has_value());
                           });
  if (got) return *shared;
  if (got.error().code == EINVAL) return fail(Reason::unsupported, got.error().message);
  return fail(got.error());
}

Error explain(Host& host, std::uint32_t device, Error error) {
  if (error.code != EINVAL) return error;
  const auto request = Request::get(RDMA_NLDEV_CMD_GET).with(RDMA_NLDEV_ATTR_DEV_INDEX, device);
  const auto present = run_get(host, request, "device query", [](const Message&) {});
  if (!present && present.error().code == EINVAL) return {Reason::vanished, "the device has gone"};
  return error;
}

}  // namespace rdma::nldev
