#include "findings/failure_words.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "base/figures.hpp"

namespace rdma {
namespace {

std::string function_of(const FailedCalls& calls) {
  if (calls.verb == "alloc_uar") return "the allocation of a UAR";
  const bool has_prefix = calls.verb.starts_with("rdma_") || calls.verb.starts_with("mlx5dv_");
  return has_prefix ? calls.verb : "ibv_" + calls.verb;
}

std::string bytes_of(std::uint64_t count) { return format_bytes(static_cast<double>(count)); }

std::string deed_of(const FailedCalls& calls) {
  const std::string where = calls.device.empty() ? "" : " on " + calls.device;
  if (!calls.asked_bytes) return "failed in " + function_of(calls) + where;
  const bool registers = calls.verb.find("reg") != std::string::npos;
  return fmt::format("could not {} {}{}", registers ? "register" : "pin",
                     bytes_of(*calls.asked_bytes), where);
}

std::string call_of(const FailedCalls& calls) {
  constexpr double kLastYear9999 = 253402300799;
  const auto time = static_cast<std::time_t>(std::min(calls.time, kLastYear9999));
  return fmt::format("{} failed with {}{} at {:%F %T} UTC", function_of(calls), calls.error,
                     calls.count > 1 ? fmt::format(" {} times, last", calls.count) : "",
                     fmt::gmtime(time));
}

std::pair<std::string, std::string> explain_memlock(const FailedCalls& calls) {
  return {fmt::format("Its memlock limit is {}, of which it had pinned {}.",
                      bytes_of(calls.limit.value_or(0)), bytes_of(calls.used.value_or(0))),
          "Raise it with ulimit -l, or with LimitMEMLOCK=infinity in the unit that starts the job, "
          "such as slurmd's or the container runtime's."};
}

std::pair<std::string, std::string> explain_cgroup(const FailedCalls& calls) {
  const bool is_context = calls.verb == "open_device";
  const std::string& path = calls.limiting_cgroup;
  std::string cause = "Its cgroup, or one above it, was at its limit.";
  if (calls.limit) {
    cause = fmt::format("{} was at its limit of {} {}.",
                        path.empty() ? "Its cgroup, or one above it," : "The cgroup " + path,
                        *calls.limit, is_context ? "contexts" : "objects");
  }
  return {cause, fmt::format("Raise {} for {} in that cgroup's rdma.max.",
                             is_context ? "hca_handle" : "hca_object", calls.device)};
}

std::pair<std::string, std::string> explain_network(const FailedCalls& calls) {
  const char* const trouble = calls.error == "ETIMEDOUT"
                                  ? "got no answer to ARP or neighbour discovery for"
                                  : "could not resolve the route to";
  return {
      fmt::format("The kernel {} the peer {}, from the local GID index {}.", trouble, calls.peer,
                  calls.gid_index.value_or(0)),
      "Ping the peer from that GID's address, and check that the job chose the right GID index."};
}

// The numbers are those of mlx5's command interface.
std::pair<std::string, std::string> explain_firmware(const FailedCalls& calls) {
  static const std::map<std::uint64_t, const char*> meanings = {
      {0x1, "internal error"},   {0x2, "bad operation"},   {0x3, "bad parameter"},
      {0x4, "bad system state"}, {0x5, "bad resource"},    {0x6, "resource busy"},
      {0x7, "not ready"},        {0x8, "limits exceeded"}, {0x9, "bad resource state"},
      {0xa, "bad index"},        {0xf, "no resources"},    {0x10, "bad QP state"}};
  const std::uint64_t status = *calls.firmware_status;
  const std::string refusal =
      fmt::format("firmware refused the command {:#x} with status {:#x}{} and syndrome {:#x}.",
                  calls.firmware_opcode.value_or(0), status,
                  meanings.contains(status) ? fmt::format(" ({})", meanings.at(status)) : "",
                  calls.firmware_syndrome.value_or(0));
  if (status == 0x8 || status == 0xf) {
    return {"The device is full: its " + refusal, "Find who holds such objects with `show`."};
  }
  return {"The " + refusal, "The adapter's vendor can tell the exact reason from the syndrome."};
}

std::string outcome_of(const FailedCalls& calls) {
  if (calls.exit_status)
    return fmt::format("The process then exited with status {}.", *calls.exit_status);
  if (calls.signal) return fmt::format("The process was then ended by signal {}.", *calls.signal);
  if (calls.harm_time) return "Ten seconds later, its thread had not got past it.";
  return calls.is_followed ? "No harm to the program has been seen." : "";
}

std::pair<std::string, std::string> explain(const FailedCalls& calls) {
  if (calls.cause == "memlock") return explain_memlock(calls);
  if (calls.cause == "cgroup") return explain_cgroup(calls);
  if (calls.cause == "address") {
    return {"That memory cannot be pinned.",
            "Check that the whole range is mapped, and writable if the MR is. GPU memory needs "
            "dmabuf or the vendor's peer-memory module."};
  }
  if (calls.cause == "network") return explain_network(calls);
  if (calls.firmware_status) return explain_firmware(calls);
  if (calls.device.empty())
    return {"The reason is not known.", "Look up the error in the call's manual page."};
  return {
      "The reason is not known.",
      "Look up the error in the call's manual page, and compare the arguments with the device's "
      "limits in `ibv_devinfo -v`."};
}

}  // namespace

FailureWords::FailureWords(const FailedCalls& calls)
    : deed(deed_of(calls)),
      call(call_of(calls)),
      arguments(calls.arguments),
      outcome(outcome_of(calls)) {
  std::tie(cause, fix) = explain(calls);
}

std::vector<std::pair<const char*, std::string>> FailureWords::rows() const {
  std::vector<std::pair<const char*, std::string>> all = {{"Call", call},
                                                          {"Arguments", arguments},
                                                          {"Cause", cause},
                                                          {"Outcome", outcome},
                                                          {"Fix", fix}};
  std::erase_if(all, [](const auto& row) { return row.second.empty(); });
  return all;
}

}  // namespace rdma
