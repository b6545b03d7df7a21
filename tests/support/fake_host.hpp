#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "host/host.hpp"
#include "netlink/resources.hpp"

namespace rdma {

// A model of a machine, for what the guest's kernel cannot be made to do: malformed replies, id
// wrap, hours of time, and the largest hosts. Its dumps resume by position, as the kernel's do.
// Change it only between scrapes, or from a hook.
class FakeHost : public Host {
 public:
  using Objects = std::map<std::uint32_t, std::string>;  // by id, the attributes other than the id

  struct FakeDevice {
    std::string name;
    std::string netdev;
    std::uint32_t ports = 1;
    std::map<std::string_view, Objects> tables;
    std::map<std::string_view, std::uint64_t> summary_limits;
  };

  struct Asked {
    unsigned command = 0;
    bool is_dump = false;
    std::uint32_t sequence = 0;
    std::map<unsigned, std::uint32_t> attributes;

    std::optional<std::uint32_t> device() const;
  };
  using Datagrams = std::vector<std::string>;

  // Gives the device's index.
  std::uint32_t add_device(const std::string& name);
  // Gives the last id.
  std::uint32_t add(std::uint32_t device, const nldev::Table& table, std::uint32_t count,
                    const std::string& attributes, std::optional<std::uint32_t> first_id = {});
  void add_process(std::uint32_t pid, const std::string& comm, std::uint64_t start_ticks = 500);
  void remove_process(std::uint32_t pid);
  // From a hook, other collectors that run just then seem to take the time too.
  void advance(Duration time) { skipped_ += time.count(); }

  Result<void> exchange(std::string_view request, const DatagramReader& reader) override;
  Result<std::string> answer(const Query& query) override;
  std::shared_ptr<Host> in_namespace(const Path& path, std::uint64_t inode) override;
  Time now() override;
  void pause(Duration duration) override;
  bool is_thread_blocked(int /*thread*/) override { return !is_short_of_cpu; }

  std::map<std::uint32_t, FakeDevice> devices;
  // By "proc/PATH", "sys/PATH", "logs/PATH", "dev/PATH", "verbs", "trace" or "ethtool/NETDEV".
  std::map<std::string, Result<std::string>> files;
  std::optional<Error> socket_error;
  std::size_t entries_per_datagram = 400;
  // Otherwise only advance() moves the clock, so that a slow machine changes no result.
  bool follows_real_time = false;
  // Whether a worker that makes no progress waits for a CPU, and not for the kernel.
  std::atomic<bool> is_short_of_cpu = false;
  // May answer in the model's place, or just take time. Runs on the workers' threads.
  std::function<std::optional<Datagrams>(const Asked&)> intercept;
  std::function<void(const Asked&)> between_datagrams;

  std::size_t reads_of(const std::string& prefix) const;
  std::atomic<std::size_t> dumped_entries = 0;
  std::atomic<std::size_t> requests_by_id = 0;
  std::atomic<std::size_t> objects_by_id = 0;  // the requests that were answered with one
  std::atomic<Duration::rep> paused = 0;

 private:
  Flow reply(const Asked& asked, const DatagramReader& reader);
  Flow dump(const Asked& asked, const nldev::Table& table, const Objects& objects,
            const DatagramReader& reader);

  std::uint32_t next_index_ = 0;
  const Time made_ = Clock::now();
  std::atomic<Duration::rep> skipped_ = 0;
  mutable std::mutex reads_mutex_;
  std::map<std::string, std::size_t> reads_;
};

// Attributes of objects.
std::string made_by(std::uint32_t thread);
std::string in_pd(std::uint32_t pd);
std::string in_context(std::uint32_t context);
std::string on_port(std::uint32_t port);
std::string of_length(std::uint64_t bytes);

}  // namespace rdma
