#include "netlink/statistics.hpp"

#include <algorithm>

#include "netlink/devices.hpp"
#include "netlink/exchange.hpp"
#include "netlink/protocol.hpp"

namespace rdma::nldev {
namespace {

// Linux 6.1 parses these requests strictly, so they carry nothing optional.
Request port_request(unsigned command, std::uint32_t device, std::uint32_t port) {
  return Request::get(command)
      .with(RDMA_NLDEV_ATTR_DEV_INDEX, device)
      .with(RDMA_NLDEV_ATTR_PORT_INDEX, port);
}

// Keeps the entries that have `value_attribute`.
NamedValues decode_counters(const Attribute& table, std::uint16_t value_attribute) {
  const bool is_switch = value_attribute == RDMA_NLDEV_ATTR_STAT_HWCOUNTER_DYNAMIC;
  NamedValues counters;
  table.each(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY, [&](const Attribute& entry) {
    std::string_view name;
    std::optional<std::uint64_t> value;
    entry.each([&](const Attribute& field) {
      if (field.type() == RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME) name = field.text();
      if (field.type() == value_attribute) value = is_switch ? field.u8() : field.u64();
    });
    if (value && !name.empty()) counters.push_back({std::string(name), *value});
  });
  return counters;
}

Result<NamedValues> get_counters(Host& host, const Request& request,
                                 std::uint16_t value_attribute) {
  std::optional<NamedValues> counters;
  const auto got = run_get(host, request, "port counters", [&](const Message& message) {
    message.each(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS, [&](const Attribute& table) {
      counters = decode_counters(table, value_attribute);
    });
    message.require(counters.has_value());
  });
  if (!got) return fail(got.error());
  return std::move(*counters);
}

CounterSet decode_counter_set(const Attribute& entry) {
  CounterSet set;
  std::optional<std::uint32_t> id;
  std::optional<std::uint32_t> port;
  std::optional<std::uint32_t> mode;
  entry.each([&](const Attribute& field) {
    switch (field.type()) {
      case RDMA_NLDEV_ATTR_STAT_COUNTER_ID:
        id = field.u32();
        break;
      case RDMA_NLDEV_ATTR_PORT_INDEX:
        port = field.u32();
        break;
      case RDMA_NLDEV_ATTR_STAT_MODE:
        mode = field.u32();
        break;
      case RDMA_NLDEV_ATTR_RES_TYPE:
        set.qp_type = field.u8();
        break;
      case RDMA_NLDEV_ATTR_RES_PID:
        if (field.u32() != 0) set.thread = field.u32();
        break;
      case RDMA_NLDEV_ATTR_RES_QP:
        field.each(RDMA_NLDEV_ATTR_RES_QP_ENTRY, [&](const Attribute& qp) {
          qp.each(RDMA_NLDEV_ATTR_RES_LQPN,
                  [&](const Attribute& n) { set.qps.push_back(n.u32()); });
        });
        break;
      case RDMA_NLDEV_ATTR_STAT_HWCOUNTERS:
        set.values = decode_counters(field, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE);
        break;
      default:
        break;
    }
  });
  entry.require(id && port && mode);
  set.id = id.value_or(0);
  set.port = port.value_or(0);
  set.mode = mode.value_or(0);
  std::sort(set.qps.begin(), set.qps.end());
  return set;
}

}  // namespace

Result<NamedValues> get_port_counters(Host& host, std::uint32_t device, std::uint32_t port) {
  return get_counters(host, port_request(RDMA_NLDEV_CMD_STAT_GET, device, port),
                      RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE);
}

Result<NamedValues> get_optional_counters(Host& host, std::uint32_t device, std::uint32_t port) {
  return get_counters(host, port_request(RDMA_NLDEV_CMD_STAT_GET_STATUS, device, port),
                      RDMA_NLDEV_ATTR_STAT_HWCOUNTER_DYNAMIC);
}

Result<std::vector<CounterSet>> dump_counter_sets(Host& host, std::uint32_t device) {
  std::vector<CounterSet> sets;
  const auto request = Request::dump(RDMA_NLDEV_CMD_STAT_GET)
                           .with(RDMA_NLDEV_ATTR_DEV_INDEX, device)
                           .with(RDMA_NLDEV_ATTR_STAT_RES, RDMA_NLDEV_ATTR_RES_QP);
  const auto dumped = run_dump(host, request, "counter set dump", [&](const Message& message) {
    const std::size_t before = sets.size();
    message.each(RDMA_NLDEV_ATTR_STAT_COUNTER, [&](const Attribute& table) {
      table.each(RDMA_NLDEV_ATTR_STAT_COUNTER_ENTRY,
                 [&](const Attribute& entry) { sets.push_back(decode_counter_set(entry)); });
    });
    return sets.size() > before ? Progress::advanced : Progress::none;
  });
  if (!dumped) return fail(explain(host, device, dumped.error()));
  return sets;
}

Result<void> get_odp_counters(Host& host, std::uint32_t device, std::span<const std::uint32_t> mrs,
                              const std::function<void(const OdpReading&)>& visit) {
  const Request common = Request::get(RDMA_NLDEV_CMD_STAT_GET)
                             .with(RDMA_NLDEV_ATTR_DEV_INDEX, device)
                             .with(RDMA_NLDEV_ATTR_STAT_RES, RDMA_NLDEV_ATTR_RES_MR);
  while (!mrs.empty()) {
    std::vector<Request> batch(std::min(kMaxBatch, mrs.size()), common);
    for (std::size_t at = 0; at < batch.size(); ++at) {
      batch[at].with(RDMA_NLDEV_ATTR_RES_MRN, mrs[at]);
    }
    auto asked = run_batch(host, batch, "ODP counters", [&](std::size_t at, const Message* reply) {
      if (reply == nullptr) return;
      reply->each(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS, [&](const Attribute& table) {
        const OdpReading reading{
            mrs[at], decode_counters(table, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE)};
        if (table.intact()) visit(reading);
      });
    });
    if (!asked) return asked;
    mrs = mrs.subspan(batch.size());
  }
  return {};
}

Result<CounterMode> get_counter_mode(Host& host, std::uint32_t device, std::uint32_t port) {
  const auto request = port_request(RDMA_NLDEV_CMD_STAT_GET, device, port)
                           .with(RDMA_NLDEV_ATTR_STAT_RES, RDMA_NLDEV_ATTR_RES_QP)
                           .with(RDMA_NLDEV_ATTR_STAT_MODE, 0);
  CounterMode mode;
  const auto got = run_get(host, request, "counter mode", [&](const Message& message) {
    message.each(RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK, [&](const Attribute& mask) {
      mode.is_automatic = true;
      mode.groups_by_pid = (mask.u32() & RDMA_COUNTER_MASK_PID) != 0;
    });
  });
  if (!got) return fail(got.error());
  return mode;
}

}  // namespace rdma::nldev
