#include "exporter/scrape/slot.hpp"

#include <utility>

namespace rdma {
namespace {

// A run is stuck, and not just slow, when the kernel has been silent for this long, and for much
// longer than is usual for it.
constexpr Duration kSilenceOfAStuckRun = std::chrono::seconds(1);

bool is_always_fresh(const CollectorSpec& spec) { return spec.stage <= Stage::totals; }

// The adapter is blamed only if the worker sleeps in a call that can reach it.
const char* cause_of_silence(MeteredHost::Call call) {
  if (call == MeteredHost::Call::to_driver)
    return "no answer from the kernel; the adapter may be stuck";
  if (call == MeteredHost::Call::to_procfs) return "a read of /proc has not returned";
  return "not finished in time, and not blocked in a driver; the exporter may be short of CPU time";
}

}  // namespace

Slot::Slot(const CollectorSpec& spec, const SlotEnvironment& environment)
    : spec_(spec),
      environment_(environment),
      collector_(spec.make()),
      faults_(environment.log, spec.name) {}

Slot::Ticket Slot::request(const std::shared_ptr<Pass>& pass,
                           std::shared_ptr<const Subject> subject, WorkerPool& pool,
                           Duration reusable_for) {
  const std::lock_guard lock(mutex_);
  const Time now = environment_.host->now();
  device_ = subject->device.name;
  if (report_ && !failure_ &&
      now - report_began_ < std::min(reusable_for, environment_.max_age / 2)) {
    return {runs_finished_, submitted_, {}, pass->began};
  }
  const bool may_run = is_always_fresh(spec_) || budget_.allows_run(now);
  if (!running_ && last_pass_ < pass->number && may_run) {
    auto host = subject->device.host ? subject->device.host : environment_.host;
    std::shared_ptr<GuardedHost> guarded;
    if (spec_.commands != Commands::none && !environment_.is_replay) {
      host = guarded = std::make_shared<GuardedHost>(std::move(host), subject->adapter, spec_);
    }
    // Below the meter, so that waiting for another run's query counts as waiting for the driver.
    if (spec_.lane == Lane::adapter && environment_.settings.spares_repeated_reads) {
      host = pass->ports.sharing(std::move(host));
    }
    running_ = std::make_shared<MeteredHost>(std::move(host));
    submitted_ = now;
    has_begun_ = false;
    lateness_recorded_ = false;
    std::string adapter = spec_.lane == Lane::adapter ? subject->device.adapter : "";
    pool.submit([self = shared_from_this(), pass, subject = std::move(subject), meter = running_,
                 guarded] { self->run(*pass, *subject, *meter, guarded.get()); },
                std::move(adapter));
  }
  last_pass_ = std::max(last_pass_, pass->number);
  Ticket ticket{runs_finished_ + (running_ ? 1 : 0), submitted_, {}, pass->began};
  if (duration_ && !failure_ && held_at(now) && !is_always_fresh(spec_) &&
      !report_->is_next_run_cheap) {
    // A hang in the last run says nothing about how long this one will take.
    ticket.expected_end = submitted_ + *duration_ - longest_step_;
  }
  return ticket;
}

void Slot::run(Pass& pass, const Subject& subject, MeteredHost& meter, const GuardedHost* guarded) {
  meter.resume();
  {
    const std::lock_guard lock(mutex_);
    has_begun_ = true;
  }
  const Time began = meter.now();
  Result<Report> result;
  try {
    result = collector_->collect(
        {meter, environment_.settings, pass.proc, environment_.model.processes(), subject.device,
         subject.store.get(),
         subject.summary ? &std::get<Totals>(subject.summary->found).summary : nullptr,
         environment_.model.trace(), subject.adapter.get(),
         subject.counters ? std::get_if<Counters>(&subject.counters->found) : nullptr});
  } catch (const std::bad_alloc&) {
    result = fail(Reason::failed, "the exporter is out of memory");
  } catch (const std::exception& error) {
    result = fail(Reason::failed, error.what());
  }
  meter.step();
  if (guarded != nullptr && guarded->stoppage()) {
    result = fail(*guarded->stoppage());
  } else if (guarded != nullptr) {
    subject.adapter->note_good_run(spec_.name);
  }
  if (meter.descriptor_shortage()) result = fail(*meter.descriptor_shortage());
  log_result(result, subject.device.name, meter.last_progress());
  finish(std::move(result), began, meter);
  finished_.notify_all();
}

void Slot::log_result(const Result<Report>& result, const std::string& device, Time now) {
  const bool is_unsupported = !result && result.error().reason == Reason::unsupported;
  if (!is_unsupported) {
    faults_.record(result ? result->problems : std::span(&result.error(), 1), device, now);
  } else if (!is_unsupported_) {
    environment_.log(LogLevel::info, "not available",
                     {{"collector", std::string(spec_.name)},
                      {"device", device},
                      {"cause", result.error().message}});
  }
  is_unsupported_ = is_unsupported;
}

void Slot::finish(Result<Report> result, Time began, const MeteredHost& meter) {
  const std::lock_guard lock(mutex_);
  const Time now = meter.last_progress();
  running_.reset();
  ++runs_finished_;
  duration_ = now - began;
  const bool hung = meter.longest_step() > WorkBudget::kHang;
  usual_step_ = hung ? std::min(longest_step_, WorkBudget::kHang) : meter.longest_step();
  longest_step_ = meter.longest_step();
  budget_.charge(began, meter.work(), meter.longest_step(), result && result->is_next_run_cheap);
  if (result) {
    failure_.reset();
    report_ = std::make_shared<const Report>(std::move(*result));
    report_began_ = began;
  } else {
    failure_ = result.error();
    if (failure_->reason == Reason::unsupported) report_.reset();
  }
}

bool Slot::wait_for(const Ticket& ticket, Duration at_most) {
  std::unique_lock lock(mutex_);
  const auto has_finished = [&] { return runs_finished_ >= ticket.run; };
  return at_most > Duration() ? finished_.wait_for(lock, at_most, has_finished) : has_finished();
}

Time Slot::last_progress() {
  const std::lock_guard lock(mutex_);
  return running_ ? running_->last_progress() : submitted_ + duration_.value_or(Duration());
}

ReportRef Slot::held_at(Time now) const {
  return now - report_began_ <= environment_.max_age ? report_ : nullptr;
}

ReportRef Slot::held() {
  const std::lock_guard lock(mutex_);
  return held_at(environment_.host->now());
}

// Says why nothing can be served, if the run is late or the last result too old.
std::optional<Error> Slot::lateness(const Ticket& ticket, Time now) const {
  if (runs_finished_ < ticket.run) {
    const Duration silence = now - running_->last_progress();
    if (silence > std::max(kSilenceOfAStuckRun, 3 * usual_step_)) {
      return Error{Reason::timed_out,
                   has_begun_ ? cause_of_silence(running_->blocking_call())
                              : "no worker is free; all are busy or waiting for CPU time"};
    }
    if (is_always_fresh(spec_) || runs_finished_ == 0) {
      return Error{Reason::timed_out, "not finished in time; it goes on in the background"};
    }
  }
  if (!failure_ && !held_at(now)) {
    return Error{Reason::timed_out, "the last result is older than --scrape.max-age"};
  }
  return std::nullopt;
}

Outcome Slot::outcome(const Ticket& ticket) {
  std::unique_lock lock(mutex_);
  const Time now = environment_.host->now();
  Outcome outcome{.held = held_at(now), .duration = duration_};
  const std::optional<Error> late = lateness(ticket, now);
  if (late || failure_) {
    outcome.failure = late ? late : failure_;
    if (outcome.failure->reason != Reason::unsupported) outcome.success = false;
  } else {
    outcome.served = report_;
    outcome.age = now - report_began_;
    outcome.is_fresh = report_began_ >= ticket.pass_began;
    outcome.success = !report_->is_incomplete;
  }
  const bool is_newly_late = late && !std::exchange(lateness_recorded_, true);
  const std::string device = device_;
  lock.unlock();
  if (is_newly_late) faults_.record({&*late, 1}, device, now);
  outcome.errors = faults_.counts();
  return outcome;
}

}  // namespace rdma
