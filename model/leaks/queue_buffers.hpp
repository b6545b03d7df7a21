#pragma once

#include "model/view.hpp"

namespace rdma {

// irdma's provider registers the buffer of each queue as an MR, so a leak of queues looks like one
// of MRs too. This withdraws the second verdict.
void acquit_queue_buffers(DeviceView& device);

}  // namespace rdma
