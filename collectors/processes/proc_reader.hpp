#pragma once

#include <map>
#include <mutex>

#include "host/host.hpp"
#include "model/process_table.hpp"

namespace rdma {

// Reads /proc for one pass. Each file is read once, by whichever collector asks first.
class ProcReader {
 public:
  explicit ProcReader(std::shared_ptr<Host> host) : host_(std::move(host)) {}

  // The kernel's "pid" is the id of the thread that made the object. Null if that has exited.
  OwnerRef process_of_thread(std::uint32_t thread) { return entry_of(thread, false).owner; }
  bool is_running(const OwnerId& process);
  // The text of /proc/PID/cgroup; empty if unreadable.
  const std::string& cgroups(std::uint32_t pid);

  // Fails if the exporter ran out of descriptors or memory in this pass. A process that seems to
  // have exited may then still be running.
  Result<void> status();
  // Tells the table which of these processes still run. Changes nothing if status() fails.
  Result<void> refresh(const std::set<OwnerId>& processes, ProcessTable& table);

 private:
  // No lock is held while /proc is read, so a read that hangs delays only those who need it.
  struct Entry {
    std::once_flag owner_read;
    OwnerRef owner;
    Time read_at;
    std::string live_thread;  // its folder below the process's, found along with the owner
    std::once_flag cgroups_read;
    std::string cgroups;
  };

  Entry& entry_of(std::uint32_t thread, bool must_lead);
  std::string note_shortage(Result<std::string> answer);
  std::string read(const Path& path) { return note_shortage(host_->read_file(path)); }
  OwnerRef read_owner(std::uint32_t thread, bool must_lead, Entry& entry);
  std::optional<std::uint64_t> pinned_kibibytes(std::uint32_t pid, std::string_view status,
                                                Entry& entry);
  bool procfs_has_our_ids();

  std::shared_ptr<Host> host_;
  std::mutex mutex_;
  std::map<std::uint32_t, Entry> entries_;
  std::optional<Error> shortage_;
  std::once_flag ids_checked_;
  bool has_our_ids_ = true;
};

Path process_file(std::uint32_t pid, std::string_view name);

}  // namespace rdma
