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

Error excused(Error error, const Context& context) {
  if (context.settings.are_limits_optional && !context.host.inode({Root::dev, "infiniband"})) {
    error.reason = Reason::unsupported;
  }
  return error;
}

class LimitsCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    if (auto sent = limits_in(context.summary); !sent.empty()) limits_ = std::move(sent);
    if (context.device.is_plane_set()) return Report();  // It has no verbs, and so no limits.
    // Asked once: opening a device costs firmware commands and a cgroup handle.
    if (!limits_) {
      auto queried = backoff_.attempt(context.host, "verbs", [&] {
        return context.host.verbs_limits(context.device.nldev->index, context.device.name);
      });
      if (!queried) return fail(excused(queried.error(), context));
      limits_ = std::move(*queried);
    }
    AdvertisedLimits limits{*limits_};
    std::erase_if(limits.values, [](const NamedValue& limit) { return limit.value == 0; });
    return Report{std::move(limits)};
  }

 private:
  std::optional<NamedValues> limits_;
  Backoff backoff_;
};

}  // namespace

std::unique_ptr<Collector> make_limits_collector() { return std::make_unique<LimitsCollector>(); }

}  // namespace rdma
