#pragma once

#include <optional>

#include "host/host.hpp"

namespace rdma {

// One call to a Host, as a capture file stores it.
struct Question {
  static constexpr std::string_view kNetlink = "netlink";

  static Question of(std::uint64_t netns, const Query& query);
  static Question of(std::uint64_t netns, std::string_view request);

  bool is_trace() const { return operation == "trace"; }
  bool is_netlink() const { return operation == kNetlink; }

  std::uint64_t netns = 0;  // the namespace's inode; 0 is the recorder's own
  std::string operation;
  std::string subject;
};

struct Answer {
  std::vector<std::string> parts;
  std::optional<Error> error;  // if there are parts too, it came after them
};

// The raw answers to one collection, in the order asked.
struct RecordedPass {
  std::chrono::milliseconds time{};  // since the first pass
  std::vector<std::pair<Question, Answer>> calls;
};

struct CaptureHeader {
  std::string exporter_version;
  std::string created;
  // These settings determine which requests are made, so a replay must use the same ones.
  std::size_t max_dumped_objects = 0;
  bool has_all_namespaces = false;
  std::vector<std::string> excluded_devices;
};

}  // namespace rdma
