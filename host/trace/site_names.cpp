#include "host/trace/site_names.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "host/trace/confinement.hpp"
#include "host/trace/symbols.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxNamedFrames = 16;

// What is known of one frame of the stack: the calls that are inlined there, and itself.
struct FrameNames {
  std::size_t frame = 0;
  std::vector<CallFrame> calls;

  template <typename Archive>
  friend void transfer(Archive& archive, FrameNames& names) {
    archive(names.frame, names.calls);
  }
};

// Much of libibverbs is inline functions of its headers.
bool is_inlined_verb(const CallFrame& frame) {
  static const RE2 pattern(R"((^|/)(infiniband/(verbs|\w+dv)|rdma/rdma_(verbs|cma))\.h:\d+$)",
                           RE2::Latin1);
  return RE2::PartialMatch(frame.source, pattern);
}

// The frames come from a child that has parsed a user's files, so only what is mapped is opened.
void open_files_of(const std::vector<UnwoundFrame>& frames, const Roots& roots, std::uint32_t pid,
                   ProcessFiles& files) {
  files.open(roots, pid, [&](const MappedFile& mapped) {
    return std::ranges::any_of(frames,
                               [&](const auto& one) { return one.mapped.path == mapped.path; });
  });
  for (const UnwoundFrame& frame : frames) files.open_debug_file(roots, pid, frame.build_id);
}

// Symbols come first, so that debug information that ends the child costs only the lines.
void send_names(ProcessFiles& files, const std::vector<UnwoundFrame>& frames,
                const Sender<FrameNames>& send) {
  for (std::size_t at = 0; at < frames.size(); ++at) {
    if (const auto file = files.parse(frames[at].mapped)) {
      send({at, {{function_at(*file, frames[at].offset)}}});
    }
  }
  for (std::size_t at = 0; at < frames.size(); ++at) {
    ProcessFiles::FileRef file = files.parse(frames[at].mapped);
    if (file && !file->has_debug_sections()) file = files.parse_debug_file(file->build_id());
    if (file) send({at, name_address(*file, frames[at].offset)});
  }
}

}  // namespace

std::vector<CallFrame> name_frames(const Roots& roots, std::uint32_t pid,
                                   const std::vector<UnwoundFrame>& frames) {
  std::vector<std::vector<CallFrame>> calls(frames.size(), std::vector<CallFrame>(1));
  ProcessFiles files;
  for (FrameNames& names :
       gather_confined<FrameNames>([&] { open_files_of(frames, roots, pid, files); },
                                   [&](const auto& send) { send_names(files, frames, send); })) {
    if (names.frame < calls.size()) calls[names.frame] = std::move(names.calls);
  }
  std::vector<CallFrame> named;
  for (std::size_t at = 0; at < frames.size(); ++at) {
    for (CallFrame& call : calls[at]) {
      if (named.size() == kMaxNamedFrames) return named;
      if (named.empty() && is_inlined_verb(call)) continue;
      call.file = frames[at].mapped.path;
      call.drop_directories();
      call.build_id = frames[at].build_id;
      call.offset = frames[at].offset;
      named.push_back(std::move(call));
    }
  }
  return named;
}

}  // namespace rdma
