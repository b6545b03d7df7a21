#include "exporter/views/top/workloads.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/printable.hpp"
#include "model/workloads.hpp"

namespace rdma::topview {
namespace {

using Amount = std::optional<double>;

// As in the metrics, two names that print alike are one workload.
std::string workload_of(const Holder& holder) { return printable(holder.owner.workload_name()); }

// A sum is unknown if one of its parts is.
void add_amount(Amount& sum, Amount more) {
  sum = sum && more ? Amount(*sum + *more) : std::nullopt;
}

void add_to_cell(Row& row, std::string_view column, Amount more) {
  add_amount(row.try_emplace(column, Value{0}).first->second.number, more);
}

// A kernel that lacks a table has not failed, and the other tables still make a total.
bool has_failed(const HostView& view, std::string_view collector, std::string_view device) {
  const Fault* const fault = view.fault_of(collector, device);
  return fault != nullptr && !fault->is_absent_feature() && !fault->is_partial;
}

std::string_view table_of(std::string_view resource) {
  return resource == kMrBytes ? "mr" : resource;
}

// A running exporter's verdict has no start time, and its comm is already printable.
bool is_leak_of(const LeakView& leak, const WorkloadView& workload) {
  return workload.devices.contains(leak.device) &&
         (leak.owner.id.is_process() ? workload.pids.contains(leak.owner.id.pid)
                                     : printable(leak.owner.comm) == workload.name);
}

Row workload_row(const HostView& view, const WorkloadView& workload,
                 const std::vector<LeakView>& leaks) {
  Row row;
  for (const std::string_view resource : held_resources())
    row[resource].number = workload.amount(resource);
  for (const auto& [device, own] : workload.devices) {
    for (const nldev::Table* table : nldev::kTables) {
      const auto held = own.amounts.find(table->name);
      if (held != own.amounts.end()) add_to_cell(row, "objects", held->second);
      if (held == own.amounts.end() && has_failed(view, table->name, device))
        add_to_cell(row, "objects", {});
    }
    if (const auto qps = own.untracked.find("devx_qp"); qps != own.untracked.end()) {
      add_to_cell(row, "devx_qp", static_cast<double>(qps->second));
    }
  }
  std::set<std::string> leaked;
  for (const LeakView& leak : leaks) {
    if (is_leak_of(leak, workload)) leaked.insert(leak.kind);
  }
  if (!workload.pids.empty()) row["procs"].number = static_cast<double>(workload.pids.size());
  row["comm"].text = fmt::format("{}", fmt::join(workload.comms, ","));
  row["leak"] = {{}, fmt::format("{}", fmt::join(leaked, ",")), Tone::bad};
  return row;
}

template <typename Amounts>
Amount amount_of(const Amounts& amounts, const std::string& workload) {
  const auto found = amounts.find(workload);
  return found != amounts.end() ? found->second : 0;
}

// A table that cannot be read hides the gain only of those who had or have a part in it.
Amount gain_of(Amount before, Amount now, bool is_read) {
  return before && now && (is_read || before == 0.0) ? Amount(*now - *before) : std::nullopt;
}

}  // namespace

WorkloadTable::Amounts WorkloadTable::amounts_on(const DeviceView& device,
                                                 std::string_view resource) const {
  Amounts amounts;
  for (const Holder& holder : device.holders) {
    if (!selection_.matches(holder.owner)) continue;
    add_amount(amounts.try_emplace(workload_of(holder), 0).first->second, holder.amount(resource));
  }
  return amounts;
}

// By workload and not by process, so that a job that replaces its workers has not grown.
void WorkloadTable::put_growth(const HostView& view, std::map<std::string, Row>& rows) {
  for (const DeviceView& device : view.devices) {
    for (const std::string_view resource : held_resources()) {
      const bool is_read = std::ranges::count(device.kinds, table_of(resource)) > 0;
      if (!is_read && !has_failed(view, table_of(resource), device.name)) continue;
      const Amounts now = amounts_on(device, resource);
      const std::pair key(device.identity, resource);
      if (is_read) first_.try_emplace(key, now);
      const Amounts& first = first_.contains(key) ? first_.at(key) : now;
      const std::string_view column = resource == kMrBytes ? "bytes_growth" : "growth";
      for (auto& [name, row] : rows) {
        add_to_cell(row, column, gain_of(amount_of(first, name), amount_of(now, name), is_read));
      }
    }
  }
}

std::vector<Row> WorkloadTable::rows_of(const HostView& view, const std::vector<LeakView>& leaks) {
  std::vector<const Holder*> chosen = view.ranked_holders();
  std::erase_if(chosen, [&](const Holder* one) { return !selection_.matches(one->owner); });
  std::map<std::string, Row> by_name;
  for (const WorkloadView& workload : workloads_of(chosen)) {
    by_name[workload.name] = workload_row(view, workload, leaks);
  }
  // Without that collector a job goes by its comms, which would look like new workloads.
  if (!has_failed(view, "process", "")) put_growth(view, by_name);
  std::vector<Row> rows;
  for (auto& [name, row] : by_name) {
    row["workload"] = {{}, name, row["leak"].is_known() ? Tone::bad : Tone::plain};
    for (const char* column : {"growth", "bytes_growth"}) {
      if (row[column].number > 0.0) row[column].tone = Tone::warning;
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace rdma::topview
