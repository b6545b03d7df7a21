#pragma once

#include "host/trace/process_files.hpp"
#include "host/trace/records.h"

namespace rdma {

struct UnwoundFrame {
  MappedFile mapped;
  std::string build_id;
  std::uint64_t offset = 0;         // of the call, in the file's own addresses
  std::optional<std::size_t> slot;  // the word of the stack that holds this return address
};

// The frames of a sample from the caller of the verb outwards, without the C library's own start.
// It follows the files' call frame information, so it needs no frame pointers.
std::vector<UnwoundFrame> unwind(const trace_sample& sample, ProcessFiles& files);

}  // namespace rdma
