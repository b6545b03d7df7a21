#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "host/host.hpp"
#include "host/kept_file.hpp"
#include "model/process_table.hpp"

namespace rdma {

// What a pass leaves to the next. A file of a process that has exited fails to read, also once its
// pid is in use again.
struct ProcMemory {
  struct ThreadFiles {
    KeptFile status, stat, cgroup, limits;
  };

  std::mutex mutex;
  std::map<std::uint32_t, ThreadFiles> files;  // a pass takes out those that it uses
  std::atomic<bool> has_our_ids = false;       // known to be so
};

// Reads /proc for one pass. Each file is read once, by whichever collector asks first.
class ProcReader {
 public:
  explicit ProcReader(std::shared_ptr<Host> host,
                      std::shared_ptr<ProcMemory> memory = std::make_shared<ProcMemory>())
      : host_(std::move(host)), memory_(std::move(memory)) {}
  // Closes the files of all threads that this pass did not ask about.
  ~ProcReader();

  // The kernel's "pid" is the id of the thread that made the object. Null if that has exited.
  OwnerRef process_of_thread(std::uint32_t thread) { return entry_of(thread, false).owner; }
  bool is_running(const OwnerId& process);
  // The text of /proc/PID/cgroup; empty if unreadable.
  const std::string& cgroups(std::uint32_t pid);
  // A mask in hexadecimal; empty if unreadable.
  const std::string& allowed_cpus(std::uint32_t pid) { return entry_of(pid, false).allowed_cpus; }
  // The text of /proc/PID/limits, read through the caller's host.
  const std::string& limits(Host& host, std::uint32_t pid);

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
    std::string allowed_cpus;
    std::once_flag cgroups_read;
    std::string cgroups;
    std::once_flag limits_read;
    std::string limits;
    ProcMemory::ThreadFiles files;
    bool keeps_files = false;

    KeptFile* kept(KeptFile& file) const { return keeps_files ? &file : nullptr; }
  };

  Entry& entry_of(std::uint32_t thread, bool must_lead);
  std::string note_shortage(Result<std::string> answer);
  std::string read(const Path& path, KeptFile* kept = nullptr) {
    return note_shortage(host_->read_file(path, kept));
  }
  std::string read_status(std::uint32_t thread, Entry& entry);
  OwnerRef read_owner(std::uint32_t thread, bool must_lead, Entry& entry);
  void read_memory(std::string_view status, Entry& entry, Owner& owner);
  bool procfs_has_our_ids();

  std::shared_ptr<Host> host_;
  std::shared_ptr<ProcMemory> memory_;
  std::mutex mutex_;
  std::map<std::uint32_t, Entry> entries_;
  std::optional<Error> shortage_;
  std::once_flag ids_checked_;
  bool has_our_ids_ = true;
};

Path process_file(std::uint32_t pid, std::string_view name);

}  // namespace rdma
