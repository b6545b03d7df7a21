#pragma once

#include "host/host.hpp"
#include "model/view.hpp"

namespace rdma::nldev {

Result<FrmrPools> sum_frmr_pools(Host& host, std::uint32_t device);

}  // namespace rdma::nldev
