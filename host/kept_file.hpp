#pragma once

#include <string>

#include "base/error.hpp"
#include "host/descriptor.hpp"

namespace rdma {

// A file that stays open between reads, which spares the walk along its path. A file that has been
// removed is opened anew, but the holder must notice if a folder above it is renamed.
// An open file of sysfs holds neither its device nor its module. One of /proc/PID holds the pid
// namespace of that process. Not for two threads at once.
class KeptFile {
 public:
  KeptFile() = default;
  KeptFile(KeptFile&&) noexcept = default;
  KeptFile& operator=(KeptFile&& other) noexcept;
  ~KeptFile() { close(); }

  // Closes the file again if most_kept_files() are open already.
  Result<std::string> read(const std::string& path);
  void close();

 private:
  bool is_unlinked() const;
  void keep(Descriptor file);

  Descriptor file_;
  bool fails_once_removed_ = false;
};

// In the whole process: a quarter of its limit on descriptors, and no more than 1,024.
std::size_t most_kept_files();

}  // namespace rdma
