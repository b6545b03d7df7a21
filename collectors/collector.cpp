#include "collectors/collector.hpp"

namespace rdma {
namespace {

class StatelessCollector : public Collector {
 public:
  explicit StatelessCollector(Result<Report> (*function)(const Context&)) : collect_(function) {}

  Result<Report> collect(const Context& context) override { return collect_(context); }

 private:
  Result<Report> (*collect_)(const Context&);
};

}  // namespace

std::unique_ptr<Collector> make_stateless(Result<Report> (*collect)(const Context&)) {
  return std::make_unique<StatelessCollector>(collect);
}

Result<Report> unless_empty(Report report) {
  if (!std::holds_alternative<std::monostate>(report.found)) return report;
  if (!report.problems.empty()) return fail(report.problems.front());
  return fail(Reason::unsupported, "the device has none");
}

Result<void> check_counters_are_given(const Context& context) {
  if (!context.adapter->refuses_counters(context.host.now())) return {};
  return fail(
      Reason::failed,
      "the adapter refuses to give its counters, and the driver would answer with old ones");
}

void note_problem(Report& report, const Error& error) {
  if (error.reason != Reason::vanished && error.reason != Reason::unsupported) {
    report.problems.push_back(error);
  }
}

}  // namespace rdma
