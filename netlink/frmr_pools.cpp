#include "netlink/frmr_pools.hpp"

#include "netlink/devices.hpp"
#include "netlink/exchange.hpp"
#include "netlink/protocol.hpp"

namespace rdma::nldev {

Result<FrmrPools> sum_frmr_pools(Host& host, std::uint32_t device) {
  FrmrPools sum;
  const auto add_pool = [&](const Attribute& pool) {
    ++sum.pools;
    pool.each([&](const Attribute& field) {
      if (field.type() == kAttrFrmrPoolQueueHandles) sum.idle += field.u32();
      if (field.type() == kAttrFrmrPoolInUse) sum.in_use += field.u64();
      if (field.type() == kAttrFrmrPoolPinnedHandles) sum.pinned += field.u32();
    });
  };
  const auto request = Request::dump(kCommandFrmrPoolsGet).with(RDMA_NLDEV_ATTR_DEV_INDEX, device);
  const auto dumped = run_dump(host, request, "FRMR pool dump", [&](const Message& message) {
    const std::uint64_t before = sum.pools;
    message.each(kAttrFrmrPools,
                 [&](const Attribute& table) { table.each(kAttrFrmrPoolEntry, add_pool); });
    return sum.pools > before ? Progress::advanced : Progress::none;
  });
  if (!dumped) return fail(explain(host, device, dumped.error()));
  return sum;
}

}  // namespace rdma::nldev
