#include "collectors/processes/boot_time.hpp"
#include "collectors/registry.hpp"
#include "host/kept_file.hpp"

namespace rdma {
namespace {

class SelfCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    Host& host = context.host;
    Report report;
    auto& usage = report.part<ExporterUsage>();
    if (const auto stat =
            parse_proc_stat(host.read_file({Root::procfs, "self/stat"}, &stat_).value_or(""))) {
      usage.cpu_seconds = static_cast<double>(stat->cpu_ticks) / kTicksPerSecond;
      usage.start_time = boot_time_.seconds_since_epoch(host, stat->start_ticks);
    }
    const std::string status = host.read_file({Root::procfs, "self/status"}, &status_).value_or("");
    if (const auto kibibytes = labelled_number(status, "VmRSS:")) {
      usage.resident_bytes = *kibibytes * 1024;
    }
    if (const auto descriptors = host.count_entries({Root::procfs, "self/fd"})) {
      usage.open_descriptors = *descriptors;
    }
    if (usage.cpu_seconds || usage.resident_bytes || usage.open_descriptors) return report;
    return fail(Reason::unsupported, "/proc does not show the exporter");
  }

 private:
  BootTime boot_time_;
  KeptFile stat_;
  KeptFile status_;
};

}  // namespace

std::unique_ptr<Collector> make_self_collector() { return std::make_unique<SelfCollector>(); }

}  // namespace rdma
