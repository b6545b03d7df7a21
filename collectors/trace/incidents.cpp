#include "collectors/trace/incidents.hpp"

#include "host/trace/errno_name.hpp"

namespace rdma {
namespace {

struct EventName {
  std::uint32_t source;
  std::uint32_t event;
  Incident::Of of;
  const char* name;
  const char* words;
};

constexpr auto kEventNames = std::to_array<EventName>({
    {TRACE_OF_RDMA_CM, 1, Incident::Of::connection, "unreachable",
     "its address could not be resolved"},
    {TRACE_OF_RDMA_CM, 3, Incident::Of::connection, "unreachable",
     "no route to it could be resolved"},
    {TRACE_OF_RDMA_CM, 6, Incident::Of::connection, "connect_error", "it could not be set up"},
    {TRACE_OF_RDMA_CM, 7, Incident::Of::connection, "unreachable", "the peer did not answer"},
    {TRACE_OF_RDMA_CM, 8, Incident::Of::connection, "rejected", "the peer rejected it"},
    {TRACE_OF_RDMA_CM, 10, Incident::Of::connection, "lost", "the peer did not answer its closing"},
    {TRACE_OF_RDMA_CM, 11, Incident::Of::connection, "device_removed", "its device was removed"},
    {TRACE_OF_VERBS, 0, Incident::Of::cq, "cq_error", "had an error, such as an overrun"},
    {TRACE_OF_VERBS, 1, Incident::Of::qp, "qp_fatal", "had a fatal error"},
    {TRACE_OF_VERBS, 2, Incident::Of::qp, "invalid_request", "received an invalid request"},
    {TRACE_OF_VERBS, 3, Incident::Of::qp, "access_error",
     "received a request that broke its access rights"},
    {TRACE_OF_VERBS, 7, Incident::Of::qp, "migration_error",
     "could not move to its alternate path"},
    {TRACE_OF_VERBS, 8, Incident::Of::port, "device_fatal", "had a fatal error"},
    {TRACE_OF_VERBS, 9, Incident::Of::port, "port_active", "became active"},
    {TRACE_OF_VERBS, 10, Incident::Of::port, "port_fell", "went down"},
    {TRACE_OF_VERBS, 11, Incident::Of::port, "lid_changed", "got another LID"},
    {TRACE_OF_VERBS, 18, Incident::Of::port, "gid_changed", "had a change in its GID table"},
});

// A negative status is an errno, and a positive one the reason in an InfiniBand REJ.
std::string status_in_words(std::int32_t status) {
  constexpr std::int32_t kInvalidServiceId = 8;
  constexpr std::int32_t kConsumerReject = 28;
  if (status == 0) return {};
  if (status < 0) return " (" + errno_name(-std::max(status, -4095)) + ")";
  if (status == kInvalidServiceId) return ", since nothing listens on that port";
  if (status == kConsumerReject) return ", by a decision of the program that listens";
  return ", with the reason " + std::to_string(status);
}

}  // namespace

std::optional<Incident> describe_incident(const TraceDigest::Incidents& traced, Time now) {
  const auto* const known = std::ranges::find_if(kEventNames, [&](const EventName& one) {
    return one.source == traced.source && one.event == traced.event;
  });
  if (known == kEventNames.end()) return std::nullopt;
  const auto ago = [now](std::uint64_t milliseconds) {
    return now - std::chrono::milliseconds(std::min<std::uint64_t>(milliseconds, UINT32_MAX));
  };
  return Incident{
      .of = known->of,
      .name = known->name,
      .reason = known->words + status_in_words(static_cast<std::int32_t>(traced.status)),
      .device_index = traced.caller.device,
      .number = traced.number,
      .peer = traced.peer,
      .local = traced.local,
      .count = traced.count,
      .first = ago(traced.milliseconds_since_first),
      .last = ago(traced.milliseconds_since_last)};
}

}  // namespace rdma
