#include "exporter/views/json_reading.hpp"

#include "base/strings.hpp"

namespace rdma {

Json parse_shallow_json(std::string_view text) {
  // The library copies a value recursively, so deep nesting would overflow the stack.
  return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > 8) throw std::out_of_range("it is nested too deeply");
    return true;
  });
}

double amount_in(const Json& value) {
  const auto amount = value.get<double>();
  if (!(amount >= 0 && amount < 1e30)) throw std::out_of_range("an amount is out of range");
  return amount;
}

Owner owner_in(const Json& entry) {
  Owner owner{.comm = entry.value("comm", "")};
  owner.id.pid = entry.at("pid").get<std::uint32_t>();
  owner.id.kind = owner.id.pid != 0 ? OwnerId::Kind::process : OwnerId::Kind::kernel;
  owner.uid = parse_number<std::uint32_t>(entry.value("uid", ""));
  ProcessDetails details;
  for (const auto& [name, part] : kWorkloadFields) {
    details.workload.*part = entry.value(std::string(name), "");
  }
  owner.details = std::make_shared<const ProcessDetails>(std::move(details));
  return owner;
}

}  // namespace rdma
