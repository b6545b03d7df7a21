#include "collectors/backoff.hpp"
#include "collectors/registry.hpp"

namespace rdma {
namespace {

NamedValues limits_in(const nldev::Summary* summary) {
  NamedValues limits;
  if (summary == nullptr) return limits;
  for (const nldev::SummaryEntry& entry : *summary) {
    if (entry.max) limits.push_back({entry.resource, *entry.max});
  }
  return limits;
}

class LimitsCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    if (auto sent = limits_in(context.summary); !sent.empty()) limits_ = std::move(sent);
    if (context.device.is_plane_set())
      return fail(Reason::unsupported, "an SMI device has no verbs");
    // Asked once: opening a device costs firmware commands and a cgroup handle.
    if (!limits_) {
      auto queried = backoff_.attempt(context.host, "verbs", [&] {
        return context.host.verbs_limits(context.device.nldev->index);
      });
      if (!queried) return fail(queried.error());
      limits_ = std::move(*queried);
    }
    Report report{.limits = *limits_};
    std::erase_if(report.limits, [](const NamedValue& limit) { return limit.value == 0; });
    return report;
  }

 private:
  std::optional<NamedValues> limits_;
  Backoff backoff_;
};

}  // namespace

std::unique_ptr<Collector> make_limits_collector() { return std::make_unique<LimitsCollector>(); }

}  // namespace rdma
