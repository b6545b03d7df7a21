#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "host/live_host.hpp"
#include "host/trace/elf_file.hpp"

namespace rdma {

// A program or library in a process's address space.
struct MappedFile {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t inode = 0;
  std::string path;
  bool has_code = false;
};

// The files with code, from the text of /proc/PID/maps.
std::vector<MappedFile> parse_mappings(std::string_view maps);

// Opens the files that traced processes have mapped, wherever their roots are, and keeps them
// open within a budget. libdw can expand a small file beyond any budget, so use this only in
// run_confined().
class ProcessFiles {
 public:
  using FileRef = std::shared_ptr<ElfFile>;

  explicit ProcessFiles(Roots roots) : roots_(std::move(roots)) {}

  // Empty if the process has exited.
  std::vector<MappedFile> mappings_of(std::uint32_t pid) const;
  // Null if the file is unusable, or another has taken its name.
  FileRef open(std::uint32_t pid, const MappedFile& mapped);
  // The debug file that the process's own root has for that build. Nothing is ever downloaded.
  FileRef open_debug_file(std::uint32_t pid, const std::string& build_id);

 private:
  using Identity = std::tuple<dev_t, ino_t, off_t, time_t, long>;

  std::string process_path(std::uint32_t pid, const char* name) const;
  FileRef open_regular(const Descriptor& found, std::optional<std::uint64_t> inode);

  const Roots roots_;
  std::map<Identity, FileRef> open_;
};

}  // namespace rdma
