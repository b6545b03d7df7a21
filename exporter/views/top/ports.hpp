#pragma once

#include "exporter/views/selection.hpp"
#include "exporter/views/top/columns.hpp"
#include "exporter/views/top/rates.hpp"

namespace rdma::topview {

struct PortTable {
  std::vector<Row> rows;
  Row total;                     // the traffic of all rows but representors
  std::size_t representors = 0;  // left out, as they are unless the selection names their ports
};

// `rates` must have been given this view last.
PortTable port_table(const HostView& view, const Rates& rates, const Selection& selection);

}  // namespace rdma::topview
