#pragma once

#include "collectors/backoff.hpp"
#include "collectors/device_files.hpp"

namespace rdma {

// Empty if the file is missing or unreadable.
std::string read_sysfs_text(Files& files, const Path& path);

// The last part of a link's target. Empty if there is no such link.
std::string read_link_name(Files& files, const Path& path);

// Such as 0000:3b:00.1. The domain has more digits on some machines.
bool is_pci_address(std::string_view name);

// The PCI functions on the way to what a link of sysfs leads to, from the root port down.
std::vector<std::string> pci_path_of(Files& files, const Path& link);

// The number of a file such as "4: ACTIVE".
std::optional<std::uint32_t> parse_enumeration(std::string_view text);

// Reads files for which the kernel asks the driver. Each is optional; faults go into the report.
class DriverFiles {
 public:
  Files& open(const Context& context) { return open_.of(context); }
  Files& steady(const Context& context) { return steady_.of(context); }
  void forget(const Path& steady_file) { steady_.forget(steady_file); }

  // `files` is one of the two above.
  std::optional<std::string> text(Host& host, Files& files, const Path& path, Report& report);
  // Every file of a folder that holds a number. Absent where there is no such folder. `failed`
  // gets the names of those that could not be read, other than those that say "N/A".
  std::optional<NamedValues> counters(const Context& context, const Path& folder, Report& report,
                                      std::vector<std::string>* failed = nullptr);

 private:
  void judge_loss(const Context& context, const Path& folder, std::size_t given,
                  std::size_t refused, Report& report);

  std::map<std::string, std::size_t> most_given_;  // by folder
  Backoff backoff_;
  OpenFiles open_;
  SteadyFiles steady_;
};

}  // namespace rdma
