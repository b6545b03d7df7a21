#include "exporter/metrics/samples.hpp"

namespace rdma {

void add_trace(const TraceView& trace, Samples& samples) {
  using namespace metrics;
  for (const TraceFeature& feature : trace.features) {
    samples.add<kTraceAttached>(feature.is_attached() ? 1 : 0, feature.name);
  }
  if (std::ranges::any_of(trace.features, &TraceFeature::is_attached)) {
    samples.add<kTraceLostEvents>(trace.lost_events);
    samples.add<kTraceDroppedSamples>(trace.dropped_samples);
  }
  for (const FailedCalls& calls : trace.failures) {
    const std::string& comm = calls.workload == "[other]" ? calls.workload : calls.process.comm;
    SampleList<6> own;
    if (calls.count > 0) {
      own.add<kVerbsFailures>(calls.count);
      own.add<kVerbsLastFailure>(calls.time);
    }
    if (calls.harm_time) own.add<kVerbsLastHarm>(*calls.harm_time);
    samples.add_all(std::move(own), calls.device, calls.workload, comm, calls.verb, calls.error,
                    calls.cause);
  }
  for (const CreatedObjects& created : trace.creations) {
    samples.add<kWorkloadCreated>(created.count, created.device, created.workload, created.kind);
  }
  for (const auto& [device, times] : trace.registration_times) {
    samples.add<kRegistrationDuration>(times.seconds, device);
    samples.samples().back().histogram = &times;
  }
}

}  // namespace rdma
