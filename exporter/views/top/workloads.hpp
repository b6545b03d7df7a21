#pragma once

#include "exporter/views/selection.hpp"
#include "exporter/views/top/columns.hpp"

namespace rdma::topview {

// Adds up what each workload holds on all devices, and remembers where it began.
class WorkloadTable {
 public:
  explicit WorkloadTable(Selection selection) : selection_(std::move(selection)) {}

  // Growth is since the first view in which a device's table could be read.
  std::vector<Row> rows_of(const HostView& view, const std::vector<LeakView>& leaks);

 private:
  using Amounts = std::map<std::string, std::optional<double>>;  // by workload

  void put_growth(const HostView& view, std::map<std::string, Row>& rows);
  Amounts amounts_on(const DeviceView& device, std::string_view resource) const;

  const Selection selection_;
  std::map<std::pair<std::string, std::string_view>, Amounts> first_;  // by identity and resource
};

}  // namespace rdma::topview
