#pragma once

#include "collectors/adapters/guarded_host.hpp"
#include "collectors/counters/port_queries.hpp"
#include "collectors/processes/proc_reader.hpp"
#include "collectors/registry.hpp"
#include "exporter/scrape/budget.hpp"
#include "exporter/scrape/fault_log.hpp"
#include "exporter/scrape/metered_host.hpp"
#include "exporter/scrape/worker_pool.hpp"
#include "model/model.hpp"

namespace rdma {

// One collection, which scrapes that overlap share.
struct Pass {
  Pass(std::uint64_t pass_number, std::shared_ptr<Host> pass_host,
       std::shared_ptr<ProcMemory> proc_memory)
      : number(pass_number),
        host(std::move(pass_host)),
        began(host->now()),
        proc(host, std::move(proc_memory)) {}
  ~Pass() { host->close_idle_sockets(); }

  const std::uint64_t number;
  const std::shared_ptr<Host> host;
  const Time began;
  ProcReader proc;
  PortQueries ports;
};

// What a scrape gets from one collector on one device.
struct Outcome {
  ReportRef served;
  ReportRef held;                // the last good result within the age limit, served or not
  std::optional<bool> success;   // absent where the kernel or device lacks the feature
  std::optional<Error> failure;  // why nothing is served
  std::optional<Duration> duration;
  Duration age{};  // of what is served
  ErrorCounts errors;
  bool is_fresh = false;  // what is served was read during this pass
};

// What all slots share.
struct SlotEnvironment {
  std::shared_ptr<Host> host;
  Settings settings;
  Duration max_age{};
  Log log;
  Model& model;
  AdapterGuards& adapters;
  bool is_replay = false;
};

// One collector on one device. It has at most one run at a time, however many scrapes ask.
class Slot : public std::enable_shared_from_this<Slot> {
 public:
  struct Ticket {
    std::uint64_t run = 0;
    Time submitted;
    // Absent where the slot has no result to fall back on.
    std::optional<Time> expected_end;
    Time pass_began;
  };

  Slot(const CollectorSpec& spec, const SlotEnvironment& environment);

  // Starts a run, unless one is under way, this pass has had one, the collector is throttled, or
  // its last result is younger than `reusable_for`.
  Ticket request(const std::shared_ptr<Pass>& pass, std::shared_ptr<const Subject> subject,
                 WorkerPool& pool, Duration reusable_for);
  // True once the ticket's run has finished.
  bool wait_for(const Ticket& ticket, Duration at_most);
  Time last_progress();

  Outcome outcome(const Ticket& ticket);
  ReportRef held();
  // For the faults that are found outside a run.
  FaultLog& faults() { return faults_; }

 private:
  void run(Pass& pass, const Subject& subject, MeteredHost& meter, const GuardedHost* guarded);
  void log_result(const Result<Report>& result, const std::string& device, Time now);
  void finish(Result<Report> result, Time began, const MeteredHost& meter);
  ReportRef held_at(Time now) const;
  std::optional<Error> lateness(const Ticket& ticket, Time now) const;

  const CollectorSpec& spec_;
  const SlotEnvironment& environment_;
  const std::unique_ptr<Collector> collector_;

  std::mutex mutex_;
  std::condition_variable finished_;
  std::string device_;
  std::uint64_t last_pass_ = 0;
  std::uint64_t runs_finished_ = 0;
  std::shared_ptr<MeteredHost> running_;
  Time submitted_;
  bool has_begun_ = false;  // else the run still waits for a worker
  bool lateness_recorded_ = false;

  ReportRef report_;
  Time report_began_;
  std::optional<Error> failure_;  // of the last finished run
  std::optional<Duration> duration_;
  Duration longest_step_{};
  Duration usual_step_{};  // the longest, unless that was a hang
  WorkBudget budget_;
  bool is_unsupported_ = false;  // only runs use it, so it needs no lock
  FaultLog faults_;
};

}  // namespace rdma
