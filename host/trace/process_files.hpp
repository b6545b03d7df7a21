#pragma once

#include <map>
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

// The files that one traced process has mapped, wherever its root is. Opening them takes
// capabilities and parses nothing. Parsing takes none, and libdw can expand a small file beyond
// any budget, so use this only in run_confined().
class ProcessFiles {
 public:
  using FileRef = std::shared_ptr<ElfFile>;

  // Opens those that are wanted, unless another file has taken the name.
  void open(const Roots& roots, std::uint32_t pid,
            const std::function<bool(const MappedFile&)>& is_wanted);
  // The debug file that the process's own root has for that build. Nothing is ever downloaded.
  void open_debug_file(const Roots& roots, std::uint32_t pid, const std::string& build_id);

  // Empty if the process has exited.
  const std::vector<MappedFile>& mappings() const { return mappings_; }
  // Both give null if the file is not open, or is unusable.
  FileRef parse(const MappedFile& mapped);
  FileRef parse_debug_file(const std::string& build_id);

 private:
  using Name = std::pair<std::string, std::uint64_t>;  // a path and an inode, or a build id and 0

  FileRef parse_once(const Name& name);

  std::vector<MappedFile> mappings_;
  std::map<Name, Descriptor> open_;
  std::map<Name, FileRef> parsed_;  // within a budget
};

}  // namespace rdma
