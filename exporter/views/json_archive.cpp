#include "exporter/views/json_archive.hpp"

#include "base/strings.hpp"

namespace rdma {

void fields(JsonWriter& json, const Owner& process) {
  json("pid", process.id.pid);
  json("comm", process.comm);
  for (const auto& [name, value] : process.fields()) json(name, value);
}

void fields(JsonReader& json, Owner& process) {
  std::string uid;
  ProcessDetails details;
  json("pid", process.id.pid);
  json("comm", process.comm);
  json("uid", uid);
  for (const auto& [name, part] : kWorkloadFields) json(std::string(name), details.workload.*part);
  process.id.kind = process.id.pid != 0 ? OwnerId::Kind::process : OwnerId::Kind::kernel;
  if (process.id.pid == 0 && process.comm == kUnknownComm) process.id = {};
  process.uid = parse_number<std::uint32_t>(uid);
  process.details = std::make_shared<const ProcessDetails>(std::move(details));
}

Json parse_shallow_json(std::string_view text) {
  // The library copies a value recursively, so deep nesting would overflow the stack.
  return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > 8) throw std::out_of_range("it is nested too deeply");
    return true;
  });
}

}  // namespace rdma
