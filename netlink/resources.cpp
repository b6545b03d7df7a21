#include "netlink/resources.hpp"

#include "netlink/devices.hpp"
#include "netlink/protocol.hpp"

namespace rdma::nldev {

namespace {

void decode_field(const Attribute& field, Resource& resource) {
  switch (field.type()) {
    case RDMA_NLDEV_ATTR_RES_PID:
      if (const std::uint32_t thread = field.u32(); thread != 0) resource.thread = thread;
      break;
    case RDMA_NLDEV_ATTR_RES_KERN_NAME:
      resource.kernel_owner = field.text();
      break;
    case RDMA_NLDEV_ATTR_RES_PDN:
      resource.pd = field.u32();
      break;
    case RDMA_NLDEV_ATTR_RES_CTXN:
      resource.context = field.u32();
      break;
    case RDMA_NLDEV_ATTR_RES_LQPN:
      resource.qp = field.u32();
      break;
    case RDMA_NLDEV_ATTR_PORT_INDEX:
      resource.port = field.u32();
      break;
    case RDMA_NLDEV_ATTR_RES_PS:
      resource.port_space = field.u32();
      break;
    case RDMA_NLDEV_ATTR_RES_CQE:
      resource.cq_entries = field.u32();
      break;
    case RDMA_NLDEV_ATTR_RES_USECNT:
      resource.users = field.u64();
      break;
    case RDMA_NLDEV_ATTR_RES_MRLEN:
      resource.length = field.u64();
      break;
    case RDMA_NLDEV_ATTR_RES_TYPE:  // mlx5 sends a second, truer one for its own QP types
      resource.type = field.u8();
      break;
    case RDMA_NLDEV_ATTR_RES_STATE:
      resource.state = field.u8();
      break;
    case RDMA_NLDEV_ATTR_RES_POLL_CTX:
      resource.poll_context = field.u8();
      break;
    case RDMA_NLDEV_ATTR_RES_RQ_PSN:
    case RDMA_NLDEV_ATTR_RES_SQ_PSN:
      resource.sequence_numbers = resource.sequence_numbers.value_or(0) * 0x01000193U + field.u32();
      break;
    case RDMA_NLDEV_ATTR_RES_SRC_ADDR:
      resource.source = field.bytes();
      break;
    case RDMA_NLDEV_ATTR_RES_DST_ADDR:
      resource.destination = field.bytes();
      break;
    case RDMA_NLDEV_ATTR_DRIVER:
      resource.is_paged_on_demand = says_only_odp(field.bytes());
      break;
    default:
      break;
  }
}

}  // namespace

bool says_only_odp(std::string_view driver_fields) {
  bool matches = true;
  std::size_t count = 0;
  const Attribute nest(RDMA_NLDEV_ATTR_DRIVER, driver_fields, matches);
  nest.each([&](const Attribute& field) {
    const std::string_view text = field.text();
    nest.require(field.type() == RDMA_NLDEV_ATTR_DRIVER_STRING &&
                 field.bytes().size() == text.size() + 1 &&
                 (count++ == 0 ? text == "odp" : text == "implicit" || text == "explicit"));
  });
  return matches && count == 2;
}

std::uint32_t qp_id(std::uint32_t number, std::optional<std::uint32_t> port) {
  return number <= 1 ? number | port.value_or(0) << 24U : number;
}

Resource decode_resource(const Table& table, const Attribute& entry) {
  Resource resource{.attributes = entry.bytes()};
  entry.each([&](const Attribute& field) {
    if (field.type() == table.id_attribute) resource.id = field.u32();
    decode_field(field, resource);
  });
  if (resource.qp) resource.qp = qp_id(*resource.qp, resource.port);
  if (&table == &kQpTable) resource.id = resource.qp;
  return resource;
}

Result<void> dump_resources(Host& host, std::uint32_t device, const Table& table,
                            const ResourceVisitor& visit, const std::function<bool()>& wants_more) {
  const auto request = Request::dump(table.command)
                           .with(RDMA_NLDEV_ATTR_DEV_INDEX, device)
                           .with_flag(kAttrDriverDetails);
  const auto dumped =
      run_dump(host, request, std::string(table.name) + " dump", [&](const Message& message) {
        Progress progress = Progress::none;
        bool has_table = false;
        message.each(table.table_attribute, [&](const Attribute& entries) {
          has_table = true;
          entries.each(table.entry_attribute, [&](const Attribute& entry) {
            const Resource resource = decode_resource(table, entry);
            if (entry.intact()) visit(resource);
            progress = Progress::advanced;
          });
        });
        message.require(has_table);
        return wants_more() ? progress : Progress::enough;
      });
  if (!dumped) return fail(explain(host, device, dumped.error()));
  return {};
}

Result<void> get_resources(Host& host, std::uint32_t device, const Table& table,
                           std::span<const std::uint32_t> ids, std::span<const std::uint32_t> ports,
                           const ResourceVisitor& visit,
                           const std::function<void(std::uint32_t)>& gone) {
  const bool with_port = table.by_id == Table::ById::with_port;
  const std::size_t requests_per_id = with_port ? ports.size() : 1;
  const Request common = Request::get(table.command).with(RDMA_NLDEV_ATTR_DEV_INDEX, device);
  const std::size_t total = ids.size() * requests_per_id;
  // Each QP costs a firmware command, and the kernel goes on with a batch after one has timed out.
  const std::size_t at_once = &table == &kQpTable ? 1 : kMaxBatch;
  std::vector<Request> batch;
  for (std::size_t first = 0; first < total; first += at_once) {
    batch.assign(std::min(at_once, total - first), common);
    for (std::size_t at = first; at < first + batch.size(); ++at) {
      Request& request = batch[at - first].with(table.id_attribute, ids[at / requests_per_id]);
      if (with_port) request.with(RDMA_NLDEV_ATTR_PORT_INDEX, ports[at % requests_per_id]);
    }
    auto answered = run_batch(host, batch, table.name, [&](std::size_t at, const Message* reply) {
      const std::uint32_t id = ids[(first + at) / requests_per_id];
      if (reply == nullptr) return gone(id);
      // Some kernels answer for the wrong port with a reply that describes no object.
      const Resource resource = decode_resource(table, *reply);
      if (reply->intact() && resource.id == id) visit(resource);
    });
    if (!answered) return answered;
  }
  return {};
}

}  // namespace rdma::nldev
