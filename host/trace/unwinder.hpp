#pragma once

#include <optional>

#include "host/trace/process_files.hpp"
#include "host/trace/records.h"

namespace rdma {

struct UnwoundFrame {
  MappedFile mapped;
  std::string build_id;
  std::uint64_t offset = 0;         // of the call, in the file's own addresses
  std::optional<std::size_t> slot;  // the word of the stack that holds this return address

  template <typename Archive>
  friend void transfer(Archive& archive, UnwoundFrame& frame) {
    archive(frame.mapped.inode, frame.mapped.path, frame.build_id, frame.offset, frame.slot);
  }
};

// The frames of a sample from the caller of the verb outwards, without the C library's own start.
// Where the application has called UCX, MPI or the like, they begin with the function that it
// called. It follows the files' call frame information, so it needs no frame pointers.
std::vector<UnwoundFrame> unwind(const Roots& roots, const trace_sample& sample);

}  // namespace rdma
