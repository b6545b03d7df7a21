#include "host/trace/unwinder.hpp"

#include <elfutils/libdwfl.h>
#include <re2/re2.h>

#include <algorithm>
#include <span>

#include "host/trace/confinement.hpp"
#include "model/trace/site.hpp"

namespace rdma {
namespace {

#ifdef __x86_64__
constexpr unsigned kRegisters = 16;
#else
constexpr unsigned kRegisters = 32;
#endif
constexpr std::size_t kMaxDepth = 96;
// Beyond those that are shown, to tell whether the last of them are only the C library's start.
constexpr std::size_t kSpareFrames = 3;
// arm64 can sign a return address in its high bits.
constexpr std::uint64_t kAddressBits = (std::uint64_t{1} << 48U) - 1;

bool is_c_library(const UnwoundFrame& frame) {
  static const RE2 pattern(R"(/(libc|libpthread|libstdc\+\+|ld-musl|ld-linux)[-.][^/]*$)",
                           RE2::Latin1);
  return RE2::PartialMatch(frame.mapped.path, pattern);
}

bool is_verbs_library(const UnwoundFrame& frame) {
  static const RE2 pattern(R"(/lib(ibverbs|rdmacm|mlx[45]|efa|mana|hns|\w+-rdmav\d+)\.so[^/]*$)",
                           RE2::Latin1);
  return is_c_library(frame) || RE2::PartialMatch(frame.mapped.path, pattern);
}

bool is_below_application(const UnwoundFrame& frame) {
  return is_verbs_library(frame) || is_communication_library(frame.mapped.path);
}

// Every return address is a word of the stack or a register.
bool points_into(const trace_sample& sample, const MappedFile& mapped) {
  const auto is_inside = [&](std::uint64_t word) {
    return (word & kAddressBits) - mapped.start <= mapped.end - mapped.start;
  };
  return is_inside(sample.program_counter) || std::ranges::any_of(sample.registers, is_inside) ||
         std::ranges::any_of(std::span(sample.stack, sample.stack_bytes / sizeof(__u64)),
                             is_inside);
}

class Unwinder {
 public:
  Unwinder(const trace_sample& sample, ProcessFiles& files) : sample_(sample), files_(files) {
    for (const MappedFile& mapped : files.mappings()) modules_.push_back({this, mapped});
  }

  std::vector<UnwoundFrame> run() && {
    static const Dwfl_Callbacks file_callbacks{find_elf, find_no_debug_file};
    static const Dwfl_Thread_Callbacks thread_callbacks{.next_thread = next_thread,
                                                        .memory_read = read_word,
                                                        .set_initial_registers = set_registers};
    const std::unique_ptr<Dwfl, void (*)(Dwfl*)> session(dwfl_begin(&file_callbacks), dwfl_end);
    if (!session || modules_.empty()) return {};
    session_ = session.get();
    for (Module& module : modules_) {
      const MappedFile& mapped = module.mapped;
      Dwfl_Module* const added =
          dwfl_report_module(session_, mapped.path.c_str(), mapped.start, mapped.end);
      if (added != nullptr) *user_data_of(added) = &module;
    }
    dwfl_report_end(session_, nullptr, nullptr);
    // The first frame's file tells libdw the architecture.
    Dwarf_Addr bias = 0;
    Elf* const first =
        dwfl_module_getelf(dwfl_addrmodule(session_, sample_.program_counter), &bias);
    if (first != nullptr && dwfl_attach_state(session_, first, 1, &thread_callbacks, this)) {
      dwfl_getthread_frames(session_, 1, take_frame, this);
    }
    return std::move(frames_);
  }

 private:
  struct Module {
    Unwinder* unwinder;
    MappedFile mapped;
    ProcessFiles::FileRef file;
  };

  static void** user_data_of(Dwfl_Module* module) {
    void** data = nullptr;
    dwfl_module_info(module, &data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    return data;
  }

  static int find_elf(Dwfl_Module* /*module*/, void** data, const char* /*name*/,
                      Dwarf_Addr /*base*/, char** /*file_name*/, Elf** elf) {
    Module& module = *static_cast<Module*>(*data);
    Unwinder& self = *module.unwinder;
    module.file = self.files_.parse(module.mapped);
    // One stack can pass through many large libraries, which are all in memory until it ends.
    self.bytes_ += module.file ? module.file->bytes() : 0;
    if (module.file && self.bytes_ <= 2 * ElfFile::kMaxBytes) {
      *elf = elf_begin(-1, ELF_C_READ, module.file->elf());
    }
    return -1;
  }

  static int find_no_debug_file(Dwfl_Module* /*module*/, void** /*data*/, const char* /*name*/,
                                Dwarf_Addr /*base*/, const char* /*file_name*/,
                                const char* /*link*/, GElf_Word /*checksum*/, char** /*found*/) {
    return -1;
  }

  static pid_t next_thread(Dwfl* /*session*/, void* self, void** thread) {
    return std::exchange(*thread, self) == nullptr ? 1 : 0;
  }

  static bool set_registers(Dwfl_Thread* thread, void* self) {
    const trace_sample& sample = static_cast<Unwinder*>(self)->sample_;
    std::array<Dwarf_Word, kRegisters> registers{};
    std::copy_n(sample.registers, kRegisters, registers.begin());
    dwfl_thread_state_register_pc(thread, sample.program_counter);
    return dwfl_thread_state_registers(thread, 0, kRegisters, registers.data());
  }

  static bool read_word(Dwfl* /*session*/, Dwarf_Addr address, Dwarf_Word* word, void* data) {
    Unwinder& self = *static_cast<Unwinder*>(data);
    const std::uint64_t distance = address - self.sample_.depth.stack_pointer;
    const std::size_t slot = distance / sizeof *word;
    if (distance % sizeof *word != 0 || slot >= self.sample_.stack_bytes / sizeof *word)
      return false;
    *word = self.sample_.stack[slot];
    self.slots_[*word & kAddressBits] = slot;
    return true;
  }

  static int take_frame(Dwfl_Frame* state, void* self) {
    return static_cast<Unwinder*>(self)->add(state) ? DWARF_CB_OK : DWARF_CB_ABORT;
  }

  bool add(Dwfl_Frame* state) {
    Dwarf_Addr address = 0;
    if (++depth_ > kMaxDepth || !dwfl_frame_pc(state, &address, nullptr)) return false;
    Dwfl_Module* const found = dwfl_addrmodule(session_, address - 1);
    if (found == nullptr) return false;
    const Module& module = *static_cast<Module*>(*user_data_of(found));
    Dwarf_Addr bias = 0;
    const bool is_readable = dwfl_module_getelf(found, &bias) != nullptr;
    // A return address lies after its call, which may be the last instruction of its line.
    UnwoundFrame frame{module.mapped, module.file ? module.file->build_id() : "",
                       address - 1 - (is_readable ? bias : module.mapped.start)};
    if (const auto slot = slots_.find(address); slot != slots_.end()) frame.slot = slot->second;
    slots_.clear();
    if (own_frames_ > 0 || !is_below_application(frame)) ++own_frames_;
    if (!frames_.empty() || !is_verbs_library(frame)) frames_.push_back(std::move(frame));
    return is_readable && own_frames_ < TRACE_FRAMES + kSpareFrames;
  }

  const trace_sample& sample_;
  ProcessFiles& files_;
  std::vector<Module> modules_;
  Dwfl* session_ = nullptr;
  std::size_t bytes_ = 0;
  std::size_t depth_ = 0;
  std::size_t own_frames_ = 0;
  std::map<std::uint64_t, std::size_t> slots_;  // by the words read since the last frame
  std::vector<UnwoundFrame> frames_;
};

}  // namespace

std::vector<UnwoundFrame> unwind(const Roots& roots, const trace_sample& sample) {
  ProcessFiles files;
  const auto open_files = [&] {
    files.open(roots, sample.pid, [&](const MappedFile& one) { return points_into(sample, one); });
  };
  auto frames = gather_confined<UnwoundFrame>(open_files, [&](const Sender<UnwoundFrame>& send) {
    std::ranges::for_each(Unwinder(sample, files).run(), send);
  });
  // The program's _start lies beyond the C library's frames.
  if (frames.size() > 2 && is_c_library(frames[frames.size() - 2])) frames.pop_back();
  while (!frames.empty() && is_c_library(frames.back())) frames.pop_back();
  // Of a library's frames, only the one that the application called is the same on each call.
  const auto own = std::ranges::find_if_not(frames, is_below_application);
  if (own != frames.end() && own != frames.begin()) {
    frames.erase(frames.begin(), is_verbs_library(*(own - 1)) ? own : own - 1);
  }
  if (frames.size() > TRACE_FRAMES) frames.resize(TRACE_FRAMES);
  return frames;
}

}  // namespace rdma
