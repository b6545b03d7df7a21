#include "findings/failure_words.hpp"
#include "findings/kind.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

void find_qps_in_error(Inquiry& inquiry) {
  for (const DeviceView& device : inquiry.view.devices) {
    for (const Holder& holder : device.holders) {
      const Holding* const qps = holder.holding("qp");
      if (qps == nullptr) continue;
      double failed = 0;
      for (const auto& [traits, tally] : qps->by_traits) {
        if (traits.state == kQpInError) failed += static_cast<double>(tally.objects);
      }
      if (failed < inquiry.threshold) continue;
      Owner owner = holder.owner;
      owner.details = holder.last_details;
      About about = about_owner(owner);
      about[Part::device] = device.name;
      inquiry
          .report(std::move(about), failed,
                  fmt::format("{} holds {} in ERR on {}.", owner.description(),
                              counted(failed, "QP"), device.name),
                  fmt::format("It has {} QPs in all.", qps->all.objects))
          .process = owner;
    }
  }
}

void find_failed_calls(Inquiry& inquiry) {
  const HostView& view = inquiry.view;
  if (!view.trace) return;
  for (const FailedCalls& calls : view.trace->failures) {
    if (!calls.harm_time) continue;
    // A capture is short, and does not tell the time of its passes.
    const double age = std::max(view.unix_time.value_or(0) - *calls.harm_time, 0.0);
    if (age >= inquiry.threshold) continue;
    const FailureWords words(calls);
    Finding& finding = inquiry.report(
        {{Part::device, calls.device},
         {Part::workload, calls.workload},
         {Part::comm, calls.workload == "[other]" ? calls.workload : calls.process.comm},
         {Part::verb, calls.verb},
         {Part::error, calls.error},
         {Part::cause, calls.cause}},
        age, calls.process.description() + " " + words.deed + ".",
        joined(words.call, ". ", words.cause, " ", words.outcome));
    finding.fix = words.fix;
    finding.process = calls.process;
  }
}

}  // namespace

FindingKinds kinds_of_failures() {
  return {
      {.name = "qps_in_error",
       .severity = Severity::warning,
       .find = find_qps_in_error,
       .threshold = {Threshold::Unit::count, 20, "QPs"},
       .meaning = "An owner holds many QPs in ERR.",
       .fix = "Check the port and the peers. If they are well, the owner does not destroy failed "
              "QPs, and needs a restart.",
       .commands = "rdma-resource-exporter show qp --device $DEV --state ERR",
       .alert = {"usage", "15m", "Queue pairs stay in the error state.",
                 joined(kOwnerOnHost,
                        " holds {{ $value | humanize }} QPs in ERR on {{ $labels.device }}.")}},
      {.name = "call_failed",
       .severity = Severity::warning,
       .find = find_failed_calls,
       .threshold = {Threshold::Unit::seconds, 15 * 60, "since the call"},
       .meaning = "With `--trace`: a call of libibverbs or librdmacm failed, and its program did "
                  "not get past it. The process may be gone.",
       .fix = "On the host, `rdma-resource-exporter show failures` gives the arguments and, where "
              "the cause is known, the fix.",
       .alert = {"usage", "", "An RDMA call has failed.",
                 "{{ $labels.verb }} failed with {{ $labels.errno }} in {{ $labels.comm }} ({{ "
                 "$labels.workload }}) on {{ with $labels.device }}{{ . }} on {{ end }}{{ "
                 "$labels.instance }}. "
                 R"({{ if eq $labels.cause "other" }}The reason is not known.{{ else }})"
                 "The cause is: {{ $labels.cause }}.{{ end }}"}},
  };
}

}  // namespace rdma
