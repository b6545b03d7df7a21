#include "netlink/frmr_pools.hpp"
#include "collectors/registry.hpp"

namespace rdma {
namespace {

class FrmrPoolsCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    if (kernel_lacks_) return fail(*kernel_lacks_);
    const auto pools = nldev::sum_frmr_pools(context.host, context.device.nldev->index);
    if (!pools && pools.error().reason == Reason::unsupported) kernel_lacks_ = pools.error();
    if (!pools) return fail(pools.error());
    if (pools->pools == 0) return fail(Reason::unsupported, "the device has no FRMR pool");
    return Report{.found = *pools};
  }

 private:
  std::optional<Error> kernel_lacks_;
};

}  // namespace

std::unique_ptr<Collector> make_frmr_pools_collector() {
  return std::make_unique<FrmrPoolsCollector>();
}

}  // namespace rdma
