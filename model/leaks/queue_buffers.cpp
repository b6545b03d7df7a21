#include "model/leaks/queue_buffers.hpp"

#include "model/leaks/policy.hpp"

namespace rdma {

void acquit_queue_buffers(DeviceView& device) {
  if (!device.is_irdma()) return;
  std::map<OwnerId, double> queues;
  for (const LeakView& leak : device.leaks) {
    if (leak.kind == kQp.name || leak.kind == kCq.name || leak.kind == "srq")
      queues[leak.owner.id] += leak.leak.objects_per_second;
  }
  std::erase_if(device.leaks, [&](const LeakView& leak) {
    const double rate = leak.leak.objects_per_second;
    if (leak.kind != kMr.name || rate > kLeakPolicy.buffers_of_a_queue * queues[leak.owner.id])
      return false;
    device.acquittals.push_back(
        {leak.owner.id, leak.kind, {Acquittal::Rule::queue_buffers, rate, queues[leak.owner.id]}});
    return true;
  });
}

}  // namespace rdma
