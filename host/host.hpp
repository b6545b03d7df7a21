#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/named_value.hpp"
#include "base/time.hpp"

namespace rdma {

enum class Root { procfs, sysfs, pod_logs, named_namespaces, dev };

struct Path {
  Root root = Root::procfs;
  std::string relative;
};

enum class Operation {
  read_file,
  list_directory,
  read_link,
  count_entries,
  inode,
  verbs_limits,
  netdev_statistics,
  is_process,
  trace,  // gives an encoded TraceDigest, and empties what it reports
  firmware_health,
};

class KeptFile;

struct Query {
  Operation operation = Operation::read_file;
  Root root = Root::procfs;  // for the operations that take a path
  std::string_view subject;
  KeptFile* kept = nullptr;      // where a live host may leave open the file that it reads
  std::string_view device_name;  // for verbs_limits; not part of a capture's question
};

// What the reader of a netlink exchange wants after a datagram.
enum class Flow { more, done, abandon };
using DatagramReader = std::function<Flow(std::string_view datagram)>;

// A machine's files.
class Files {
 public:
  Files() = default;
  Files(const Files&) = delete;
  Files& operator=(const Files&) = delete;
  virtual ~Files() = default;

  // Answers that are lists have a NUL after each item.
  virtual Result<std::string> answer(const Query& query) = 0;

  Result<std::string> read_file(const Path& path, KeptFile* kept = nullptr);
  Result<std::vector<std::string>> list_directory(const Path& path);
  Result<std::string> read_link(const Path& path);
  Result<std::uint64_t> count_entries(const Path& path);
  Result<std::uint64_t> inode(const Path& path);
};

// All that the exporter asks of a machine, as raw bytes. Safe to share between threads.
class Host : public Files {
 public:
  // Sends one or more NETLINK_RDMA messages and feeds the replies to `reader` while it wants more.
  virtual Result<void> exchange(std::string_view request, const DatagramReader& reader) = 0;

  // Call when a collection ends: an open NETLINK_RDMA socket keeps ib_core from being unloaded.
  virtual void close_idle_sockets() {}

  // The same machine as seen from the network namespace at `path`. Does not keep it alive.
  virtual std::shared_ptr<Host> in_namespace(const Path& path, std::uint64_t inode) = 0;

  virtual Time now();
  virtual void pause(Duration duration);
  // Whether one of the exporter's own threads sleeps in the kernel. False if it waits for a CPU.
  virtual bool is_thread_blocked(int thread);

  // By resource name. The index is nldev's, which a rename does not change.
  Result<NamedValues> verbs_limits(std::uint32_t device_index, std::string_view device_name);
  Result<NamedValues> netdev_statistics(std::string_view netdev);
  Result<NamedValues> firmware_health(std::string_view pci_address);
  // Fails unless the id is that of a process, and not just of a thread. Needs no access to /proc.
  Result<std::string> check_is_process(std::uint32_t id);
};

// Passes everything on to another host. A subclass changes what it needs to.
class ForwardingHost : public Host {
 public:
  explicit ForwardingHost(std::shared_ptr<Host> inner) : inner_(std::move(inner)) {}

  Result<void> exchange(std::string_view request, const DatagramReader& reader) override {
    return inner_->exchange(request, reader);
  }
  Result<std::string> answer(const Query& query) override { return inner_->answer(query); }
  std::shared_ptr<Host> in_namespace(const Path& path, std::uint64_t inode) override {
    return inner_->in_namespace(path, inode);
  }
  Time now() override { return inner_->now(); }
  void pause(Duration duration) override { inner_->pause(duration); }
  bool is_thread_blocked(int thread) override { return inner_->is_thread_blocked(thread); }

 protected:
  Host& inner() const { return *inner_; }

 private:
  std::shared_ptr<Host> inner_;
};

void append_item(std::string& list, std::string_view item);
void append_named_value(std::string& list, std::string_view name, std::uint64_t value);

}  // namespace rdma
