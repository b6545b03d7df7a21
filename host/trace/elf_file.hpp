#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <string>

#include "host/descriptor.hpp"

namespace rdma {

// A stranger's program or library, of which libelf and libdw see only what is needed and fits a
// budget. It is read and never mapped, since a mapped file that is cut short raises SIGBUS.
class ElfFile {
 public:
  static constexpr std::size_t kMaxBytes = std::size_t{128} << 20U;

  // Null unless it is an executable or a library for this machine, with sections.
  static std::unique_ptr<ElfFile> open(Descriptor file);

  Elf* elf() const { return elf_.get(); }
  // Null where the file has no line tables, or they are over the budget.
  Dwarf* dwarf();
  const std::string& build_id() const { return build_id_; }
  bool has_debug_sections() const { return has_debug_sections_; }
  // What it can come to hold in memory.
  std::size_t bytes() const { return bytes_; }

 private:
  explicit ElfFile(Descriptor file) : file_(std::move(file)) {}

  bool hide_what_is_not_needed();

  Descriptor file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
  std::string build_id_;
  bool has_debug_sections_ = false;
  std::size_t bytes_ = 0;
};

}  // namespace rdma
