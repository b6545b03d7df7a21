#pragma once

#include "findings/finding.hpp"
#include "model/archive.hpp"

// What has happened on the host, kept beyond the life of a job. Times are in seconds since boot.
namespace rdma {

// The kinds of entry that are not those of a finding or of a traced event.
namespace entry {
inline constexpr std::string_view kStart = "start";
inline constexpr std::string_view kEnd = "end";
inline constexpr std::string_view kOver = "finding_ended";
inline constexpr std::string_view kKilled = "killed_for_memory";
inline constexpr std::string_view kKillNearby = "kill_for_memory_nearby";
inline constexpr std::string_view kQpsFailed = "qps_went_to_error";
inline constexpr std::string_view kConnectionFailed = "connection_failed";
inline constexpr std::string_view kPortFell = "port_fell";
inline constexpr std::string_view kRetries = "retries_exceeded";
}  // namespace entry

inline constexpr std::string_view kUntraced =
    "--trace would add the peers of all QPs, failed calls and connections, and the exact times of "
    "a port's events.";

struct JournalEntry {
  std::uint64_t time = 0;
  std::string kind;
  Severity severity = Severity::info;
  std::string device;
  std::string peer;
  std::string text;
  std::vector<std::string> details;
  std::uint64_t count = 1;  // with its repeats
  std::uint64_t last_time = time;

  template <typename Archive>
  friend void transfer(Archive& archive, JournalEntry& one) {
    archive(one.time, one.kind, one.severity, one.device, one.peer, one.text, one.details,
            one.count, one.last_time);
    ArchiveReader::require(one.severity <= Severity::info);
  }
};

// One workload's part of the journal or, under an empty name, the host's own.
struct Account {
  struct Process {
    std::uint32_t pid = 0;
    std::string comm;
  };

  std::string name;
  Workload workload;
  std::optional<std::uint32_t> uid;
  std::vector<Process> processes;  // the first few
  std::set<std::string> devices;
  std::set<std::string> peers;  // the first few, each as "DEVICE PEER"
  bool has_more_peers = false;
  std::uint64_t began = 0;
  std::uint64_t last_seen = 0;
  std::optional<std::uint64_t> ended;  // when it was first missed
  bool has_held_objects = false;       // otherwise only its failures were seen
  std::optional<std::uint64_t> still_since;
  std::uint64_t most_processes = 0, most_qps = 0, most_mrs = 0, most_bytes = 0;
  std::vector<JournalEntry> entries;
  std::set<std::string> unseen;  // the first few blind spots of its time, as sentences

  bool is_troubled() const {
    return std::ranges::any_of(
        entries, [](const JournalEntry& one) { return one.severity != Severity::info; });
  }
  // A repeat of one of the latest entries is folded into that, and gives false.
  bool add(JournalEntry entry);
  std::size_t bytes() const;

  template <typename Archive>
  friend void transfer(Archive& archive, Process& one) {
    archive(one.pid, one.comm);
  }
  template <typename Archive>
  friend void transfer(Archive& archive, Account& one) {
    archive(one.name, one.uid, one.processes, one.devices, one.peers, one.has_more_peers, one.began,
            one.last_seen, one.ended, one.has_held_objects, one.still_since, one.most_processes,
            one.most_qps, one.most_mrs, one.most_bytes, one.entries, one.unseen);
    for (const auto& [field, part] : kWorkloadFields) archive(one.workload.*part);
  }
};

struct Journal {
  static constexpr std::uint64_t kSecondsKept = 7UL * 24 * 3600;
  static constexpr std::size_t kMaxBytes = std::size_t{8} << 20U;

  std::uint64_t began = 0;
  std::uint64_t now = 0;  // of the last scrape
  bool is_traced = false;
  // By name. Earlier runs of that name follow it, under keys of their own.
  std::map<std::string, Account> accounts;

  // For accounts in the order of their keys.
  void put(Account account);
  // Makes room for another run of that name.
  void set_aside(const std::string& name);

  // Drops what is too old and, beyond its size, from the user who has the most.
  void trim();

  // docs/formats.md has the format.
  std::string save() const;
  static Result<Journal> load(std::string_view bytes);
};

}  // namespace rdma
