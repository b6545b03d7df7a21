#include "host/trace/symbols.hpp"

#include <dwarf.h>
#include <gelf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <span>
#include <stdexcept>

#include "host/trace/libiberty.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxNameBytes = 200;
constexpr std::size_t kMaxSymbolBytes = 4096;
constexpr std::size_t kMaxPathBytes = 400;
constexpr std::size_t kMaxInlinedFrames = 8;

const char* symbol_at(Elf* elf, std::uint64_t address) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* const table = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int at = 0; gelf_getsym(table, at, &symbol) != nullptr; ++at) {
      if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && address - symbol.st_value < symbol.st_size) {
        return elf_strptr(elf, header.sh_link, symbol.st_name);
      }
    }
  }
  return nullptr;
}

// Clang writes no table of the units' addresses, so each unit is asked.
bool find_unit(Dwarf* dwarf, std::uint64_t address, Dwarf_Die& unit) {
  std::size_t header = 0;
  for (Dwarf_Off offset = 0, next = 0;
       dwarf_nextcu(dwarf, offset, &next, &header, nullptr, nullptr, nullptr) == 0; offset = next) {
    if (dwarf_offdie(dwarf, offset + header, &unit) != nullptr && dwarf_haspc(&unit, address) > 0) {
      return true;
    }
  }
  return false;
}

std::string source_of(const char* file, std::uint64_t line) {
  if (file == nullptr || line == 0) return {};
  const std::string_view path = file;
  return std::string(path.substr(path.size() - std::min(path.size(), kMaxPathBytes))) + ":" +
         std::to_string(line);
}

std::string source_at(Dwarf_Die& unit, std::uint64_t address) {
  Dwarf_Line* const row = dwarf_getsrc_die(&unit, address);
  int line = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0) return {};
  return source_of(dwarf_linesrc(row, nullptr, nullptr), static_cast<unsigned>(line));
}

std::string source_of_call(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Attribute attribute{};
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_file, &attribute), &file) != 0 ||
      dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_line, &attribute), &line) != 0 ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return {};
  }
  return source_of(dwarf_filesrc(files, file, nullptr, nullptr), line);
}

std::string name_of_function(Dwarf_Die& function) {
  Dwarf_Attribute attribute{};
  const char* const mangled =
      dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  return readable_name(mangled != nullptr ? mangled : dwarf_diename(&function));
}

// The inlined calls that contain the address, the outermost first. libdw's own search recurses as
// deeply as the file nests, and passes over the methods of local classes such as lambdas.
std::vector<Dwarf_Die> inlined_calls_at(Dwarf_Die unit, std::uint64_t address) {
  constexpr std::size_t kMaxDepth = 256;
  constexpr std::size_t kMaxSteps = 20'000'000;
  std::vector<Dwarf_Die> calls;
  std::vector<Dwarf_Die> path(1);
  if (dwarf_child(&unit, &path.back()) != 0) return calls;
  for (std::size_t step = 0; step < kMaxSteps && !path.empty(); ++step) {
    Dwarf_Die current = path.back();
    if (dwarf_haspc(&current, address) > 0) {
      if (dwarf_tag(&current) == DW_TAG_inlined_subroutine) calls.push_back(current);
      path.clear();  // nothing beside it can contain the address
    } else if (dwarf_siblingof(&current, &path.back()) != 0) {
      path.pop_back();
    }
    Dwarf_Die child{};
    if (path.size() < kMaxDepth && dwarf_child(&current, &child) == 0) path.push_back(child);
  }
  return calls;
}

}  // namespace

std::string readable_name(const char* symbol) {
  if (symbol == nullptr) return {};
  // The compiler marks its variants of a function with suffixes such as .isra.0 and .cold.
  std::string name(symbol, std::min(::strnlen(symbol, kMaxSymbolBytes), std::strcspn(symbol, ".")));
  std::string readable;
  // A short symbol can stand for an immense name, so the demangler is stopped. It holds no memory.
  const auto append = [](const char* text, std::size_t size, void* target) {
    if (static_cast<std::string*>(target)->append(text, size).size() > kMaxNameBytes) {
      throw std::length_error("a long name");
    }
  };
  try {
    if (cplus_demangle_v3_callback(name.c_str(), DMGL_NO_OPTS, append, &readable) == 0) {
      readable = name;
    }
  } catch (const std::length_error&) {
    readable.resize(kMaxNameBytes + 1);
  }
  return readable.size() > kMaxNameBytes ? readable.substr(0, kMaxNameBytes) + "..." : readable;
}

std::string function_at(const ElfFile& file, std::uint64_t address) {
  return readable_name(symbol_at(file.elf(), address));
}

std::vector<CallFrame> name_address(ElfFile& file, std::uint64_t address) {
  std::vector<CallFrame> frames = {{function_at(file, address)}};
  Dwarf_Die unit{};
  if (file.dwarf() == nullptr || !find_unit(file.dwarf(), address, unit)) return frames;
  for (Dwarf_Die& call : inlined_calls_at(unit, address)) {
    frames.back().source = source_of_call(unit, call);
    if (frames.size() > kMaxInlinedFrames) frames.erase(frames.begin() + 1);
    frames.push_back({name_of_function(call)});
  }
  frames.back().source = source_at(unit, address);
  std::ranges::reverse(frames);
  return frames;
}

}  // namespace rdma
