#include <map>

#include "collectors/registry.hpp"

namespace rdma {
namespace {

NamedValues ceilings_of(const Context& context) {
  std::map<std::string, std::uint64_t> ceilings;
  // A ceiling that names the device overrides one for all devices.
  for (const std::string& device : {std::string(), context.device.name}) {
    for (const Ceiling& ceiling : context.settings.ceilings) {
      if (ceiling.device == device) ceilings[ceiling.resource] = ceiling.value;
    }
  }
  NamedValues listed;
  for (const auto& [resource, value] : ceilings) listed.push_back({resource, value});
  return listed;
}

Result<Report> collect_summary(const Context& context) {
  auto summary = nldev::get_summary(context.host, context.device.nldev->index);
  if (!summary) return fail(summary.error());
  return Report{Totals{std::move(*summary), ceilings_of(context)}};
}

}  // namespace

std::unique_ptr<Collector> make_summary_collector() { return make_stateless(collect_summary); }

}  // namespace rdma
