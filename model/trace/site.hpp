#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rdma {

// One call on a stack. Each text is empty where it is not known, and is a stranger's like a comm.
struct CallFrame {
  std::string function;
  std::string source;  // FILE:LINE
  std::string file;    // the program or library
  std::string build_id;
  std::uint64_t offset = 0;  // in that file, as addr2line takes it

  // A directory can be private, and its name can tell of a user or a project.
  void drop_directories();
  // "FILE+0xOFFSET", with the start of the build id for a file without a name.
  std::string place() const;

  template <typename Archive>
  friend void transfer(Archive& archive, CallFrame& frame) {
    archive(frame.function, frame.source, frame.file, frame.build_id, frame.offset);
  }
};

// Whether the file is part of UCX, libfabric, MPI, NCCL or the like, which call verbs for others.
bool is_communication_library(std::string_view file);

// The path by which a program came to create an object, from the caller of the verb outwards.
struct CallSite {
  std::uint64_t id = 0;  // the same in every process that runs this code
  std::vector<CallFrame> frames;

  // The position of the application's first frame, or 0 if the stack has none.
  std::size_t first_own_frame() const;
  // That frame, such as "handle_timeout server.c:14", or "server+0x11d9".
  std::string label() const;

  template <typename Archive>
  friend void transfer(Archive& archive, CallSite& site) {
    archive(site.id, site.frames);
  }
};

using SiteRef = std::shared_ptr<const CallSite>;

}  // namespace rdma
