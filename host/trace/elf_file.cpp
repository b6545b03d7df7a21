#include "host/trace/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace rdma {
namespace {

constexpr std::size_t kMaxHeaders = 1024;
constexpr std::size_t kMaxNamesBytes = 65536;
constexpr std::ptrdiff_t kMaxBuildIdBytes = 64;

// In the order in which they get their share of the budget. Each group is kept whole or not at all.
// Sections that name other files, such as .gnu_debugaltlink, are left out: libdw would open those.
std::vector<std::vector<std::string_view>> needed_sections() {
  return {{".note.gnu.build-id"},
          {".eh_frame", ".eh_frame_hdr"},
          {".dynsym", ".dynstr"},
          {".symtab", ".strtab"},
          {".debug_info", ".debug_abbrev", ".debug_line", ".debug_line_str", ".debug_str",
           ".debug_str_offsets", ".debug_addr", ".debug_ranges", ".debug_rnglists"}};
}

// libelf allocates for each header as soon as it opens a file.
bool has_modest_header(int file) {
  Elf64_Ehdr header{};
  return ::pread(file, &header, sizeof header, 0) == sizeof header &&
         header.e_ident[EI_CLASS] == ELFCLASS64 &&
         (header.e_type == ET_EXEC || header.e_type == ET_DYN) && header.e_shnum > 0 &&
         header.e_shnum <= kMaxHeaders && header.e_phnum <= kMaxHeaders;
}

struct Section {
  Elf_Scn* handle = nullptr;
  GElf_Shdr header{};
  std::string_view name;
  std::size_t bytes = 0;  // in memory; over the budget if it cannot be used
  bool is_kept = false;
};

// A compressed section says how large it will be, and libelf holds it to that.
std::size_t bytes_in_memory(int file, const GElf_Shdr& header) {
  constexpr std::size_t kTooMany = ElfFile::kMaxBytes + 1;
  Elf64_Chdr packed{};
  if ((header.sh_flags & SHF_COMPRESSED) != 0 &&
      ::pread(file, &packed, sizeof packed, static_cast<off_t>(header.sh_offset)) !=
          sizeof packed) {
    return kTooMany;
  }
  return std::min(header.sh_size, kTooMany) + std::min(packed.ch_size, kTooMany);
}

}  // namespace

std::unique_ptr<ElfFile> ElfFile::open(Descriptor file) {
  if (!has_modest_header(file.get()) || elf_version(EV_CURRENT) == EV_NONE) return nullptr;
  std::unique_ptr<ElfFile> opened(new ElfFile(std::move(file)));
  opened->elf_.reset(elf_begin(opened->file_.get(), ELF_C_READ, nullptr));
  if (elf_kind(opened->elf()) != ELF_K_ELF || !opened->hide_what_is_not_needed()) return nullptr;
  const void* id = nullptr;
  const std::ptrdiff_t size = dwelf_elf_gnu_build_id(opened->elf(), &id);
  if (size > 0 && size <= kMaxBuildIdBytes) {
    const std::span bytes(static_cast<const unsigned char*>(id), static_cast<std::size_t>(size));
    opened->build_id_ = fmt::format("{:02x}", fmt::join(bytes, ""));
  }
  return opened;
}

// Only libelf's own copy of the headers changes.
bool ElfFile::hide_what_is_not_needed() {
  std::size_t names = 0;
  GElf_Shdr of_names{};
  if (elf_getshdrstrndx(elf(), &names) != 0 ||
      gelf_getshdr(elf_getscn(elf(), names), &of_names) == nullptr ||
      bytes_in_memory(file_.get(), of_names) > kMaxNamesBytes) {
    return false;
  }
  std::vector<Section> sections;
  for (Elf_Scn* handle = nullptr; (handle = elf_nextscn(elf(), handle)) != nullptr;) {
    Section& section = sections.emplace_back(Section{handle});
    if (gelf_getshdr(handle, &section.header) == nullptr) return false;
    const char* const name = elf_strptr(elf(), names, section.header.sh_name);
    section.name = name != nullptr ? name : "";
    section.bytes = bytes_in_memory(file_.get(), section.header);
    section.is_kept = elf_ndxscn(handle) == names;
  }
  // Without this section libdw would follow the program headers, past the budget.
  if (std::ranges::count(sections, ".eh_frame", &Section::name) == 0) return false;
  for (const auto& group : needed_sections()) {
    const auto is_member = [&](const Section& one) {
      return one.header.sh_type != SHT_NOBITS && std::ranges::count(group, one.name) > 0;
    };
    std::size_t total = bytes_;
    for (const Section& section : sections) total += is_member(section) ? section.bytes : 0;
    if (total > kMaxBytes) continue;
    bytes_ = total;
    for (Section& section : sections) section.is_kept = section.is_kept || is_member(section);
  }
  return std::ranges::all_of(sections, [&](Section& section) {
    has_debug_sections_ = has_debug_sections_ || (section.is_kept && section.name == ".debug_info");
    section.header.sh_type = SHT_NOBITS;
    return section.is_kept || gelf_update_shdr(section.handle, &section.header) != 0;
  });
}

Dwarf* ElfFile::dwarf() {
  if (!dwarf_ && has_debug_sections_) dwarf_.reset(dwarf_begin_elf(elf(), DWARF_C_READ, nullptr));
  has_debug_sections_ = dwarf_ != nullptr;
  return dwarf_.get();
}

}  // namespace rdma
