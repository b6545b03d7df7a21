#include "collectors/processes/proc_reader.hpp"

#include <linux/capability.h>

#include "base/strings.hpp"
#include "collectors/processes/proc_text.hpp"

namespace rdma {
namespace {

bool is_in_inner_pid_namespace(std::string_view status) {
  return labelled_line(status, "NSpid:").value_or("").find('\t') != std::string::npos;
}

}  // namespace

Path process_file(std::uint32_t pid, std::string_view name) {
  return {Root::procfs, std::to_string(pid) + "/" + std::string(name)};
}

ProcReader::~ProcReader() {
  std::map<std::uint32_t, ProcMemory::ThreadFiles> files;
  for (auto& [thread, entry] : entries_) {
    if (entry.keeps_files) files.emplace(thread, std::move(entry.files));
  }
  const std::lock_guard lock(memory_->mutex);
  memory_->files.swap(files);
}

ProcReader::Entry& ProcReader::entry_of(std::uint32_t thread, bool must_lead) {
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[thread];
  lock.unlock();
  std::call_once(entry.owner_read, [&] {
    entry.read_at = host_->now();
    entry.owner = read_owner(thread, must_lead, entry);
  });
  return entry;
}

// Gives empty text for any failure.
std::string ProcReader::note_shortage(Result<std::string> answer) {
  if (answer) return std::move(*answer);
  if (is_shortage(answer.error())) {
    const std::lock_guard lock(mutex_);
    shortage_ = fail_with_errno(answer.error().code, "the exporter cannot read /proc").value();
  }
  return {};
}

Result<void> ProcReader::status() {
  const std::lock_guard lock(mutex_);
  if (shortage_) return fail(*shortage_);
  return {};
}

bool ProcReader::is_running(const OwnerId& process) {
  const OwnerRef now = process_of_thread(process.pid);
  return now && now->id == process;
}

Result<void> ProcReader::refresh(const std::set<OwnerId>& processes, ProcessTable& table) {
  for (const OwnerId& process : processes) {
    const Entry& entry = entry_of(process.pid, false);
    if (auto readable = status(); !readable) return readable;
    // The pid may now be that of another process's thread.
    const bool leads = entry.owner && entry.owner->id.pid == process.pid;
    table.update(process, leads ? entry.owner : nullptr, entry.read_at);
  }
  return status();
}

const std::string& ProcReader::cgroups(std::uint32_t pid) {
  Entry& entry = entry_of(pid, false);
  std::call_once(entry.cgroups_read, [&] {
    entry.cgroups = read(process_file(pid, entry.live_thread + "cgroup"),
                         entry.live_thread.empty() ? entry.kept(entry.files.cgroup) : nullptr);
  });
  return entry.cgroups;
}

const std::string& ProcReader::limits(Host& host, std::uint32_t pid) {
  Entry& entry = entry_of(pid, false);
  std::call_once(entry.limits_read, [&] {
    entry.limits =
        note_shortage(host.read_file(process_file(pid, "limits"), entry.kept(entry.files.limits)));
  });
  return entry.limits;
}

std::string ProcReader::read_status(std::uint32_t thread, Entry& entry) {
  {
    const std::lock_guard lock(memory_->mutex);
    if (auto left = memory_->files.extract(thread)) entry.files = std::move(left.mapped());
  }
  std::string status = read(process_file(thread, "status"), &entry.files.status);
  // An open file would keep a container's pid namespace after its last process has exited.
  entry.keeps_files = !status.empty() && !is_in_inner_pid_namespace(status);
  if (!entry.keeps_files) entry.files = {};
  return status;
}

// nldev gives thread ids as our pid namespace numbers them. If /proc is that of an outer namespace,
// which shows in our having several ids there, the same numbers are other processes.
bool ProcReader::procfs_has_our_ids() {
  std::call_once(ids_checked_, [&] {
    if (memory_->has_our_ids) return;
    const std::string own = read({Root::procfs, "self/status"});
    has_our_ids_ = !is_in_inner_pid_namespace(own);
    memory_->has_our_ids = has_our_ids_ && !own.empty();
  });
  return has_our_ids_;
}

// Once the first thread has exited, only the others show the process's memory and cgroups.
void ProcReader::read_memory(std::string_view status, Entry& entry, Owner& owner) {
  const auto take_from = [&](std::string_view text) {
    const auto pinned = labelled_number(text, "VmPin:");
    if (pinned) owner.pinned_bytes = *pinned * 1024;
    if (const auto resident = labelled_number(text, "RssAnon:"))
      owner.resident_bytes = *resident * 1024;
    return pinned.has_value();
  };
  if (take_from(status) || labelled_number(status, "Threads:").value_or(1) == 1) return;
  const std::uint32_t pid = owner.id.pid;
  const auto threads = host_->list_directory(process_file(pid, "task"));
  if (!threads) note_shortage(fail(threads.error()));
  for (const std::string& thread : threads.value_or(std::vector<std::string>())) {
    const std::string folder = "task/" + thread + "/";
    if (take_from(read(process_file(pid, folder + "status")))) {
      entry.live_thread = folder;
      return;
    }
  }
}

OwnerRef ProcReader::read_owner(std::uint32_t thread, bool must_lead, Entry& entry) {
  const std::string status = procfs_has_our_ids() ? read_status(thread, entry) : "";
  const auto leader = labelled_number(status, "Tgid:");
  if (leader && *leader != thread) {
    return must_lead ? nullptr : entry_of(static_cast<std::uint32_t>(*leader), true).owner;
  }
  auto owner = std::make_shared<Owner>(Owner{{OwnerId::Kind::process, thread}});
  if (!leader) {
    // With hidepid, the pid alone is still worth having.
    const auto exists = host_->check_is_process(thread);
    note_shortage(exists);
    return exists ? owner : nullptr;
  }
  auto stat = parse_proc_stat(read(process_file(thread, "stat"), entry.kept(entry.files.stat)));
  if (!stat) return nullptr;
  owner->comm = std::move(stat->comm);
  owner->id.start_ticks = stat->start_ticks;
  owner->state = stat->state;
  if (const auto uid = labelled_number(status, "Uid:")) {
    owner->uid = static_cast<std::uint32_t>(*uid);
  }
  read_memory(status, entry, *owner);
  entry.allowed_cpus = labelled_line(status, "Cpus_allowed:").value_or("");
  owner->has_ipc_lock =
      (labelled_number(status, "CapEff:", 16).value_or(0) >> CAP_IPC_LOCK & 1U) != 0;
  return owner;
}

}  // namespace rdma
