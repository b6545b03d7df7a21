#pragma once

#include <span>

#include "collectors/adapters/adapter_guard.hpp"
#include "collectors/report.hpp"
#include "collectors/settings.hpp"
#include "model/object_store.hpp"
#include "model/trace/trace_log.hpp"

namespace rdma {

class ProcReader;

// The device that a collector runs on. Blank for a collector of the whole host.
struct Subject {
  Device device;
  std::shared_ptr<ObjectStore> store;
  ReportRef summary;  // null if it could not be read
  std::shared_ptr<AdapterGuard> adapter;
  ReportRef counters;  // the driver's; null unless all have been read for this scrape
};

struct Context {
  Host& host;
  const Settings& settings;
  ProcReader& proc;
  ProcessTable& processes;
  const Device& device;
  ObjectStore* store;
  const nldev::Summary* summary;  // null if it could not be read
  TraceLog& trace;
  AdapterGuard* adapter;
  const Counters* counters = nullptr;  // as in Subject
};

// One instance serves one device, or the host, and never runs twice at once.
class Collector {
 public:
  Collector() = default;
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  virtual ~Collector() = default;

  // Reason::unsupported says that the feature is absent, which is not a failure.
  virtual Result<Report> collect(const Context& context) = 0;
};

// For a collector that remembers nothing.
std::unique_ptr<Collector> make_stateless(Result<Report> (*collect)(const Context&));

// For collectors whose ports or counters fail one by one. If none is left, the run has failed or
// the device lacks the feature.
Result<Report> unless_empty(Report report);

// For a collector whose call would hide the adapter's refusals.
Result<void> check_counters_are_given(const Context& context);

// Notes a failed read, unless it only means that the file or feature is not there.
void note_problem(Report& report, const Error& error);

}  // namespace rdma
