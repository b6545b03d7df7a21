#pragma once

#include "host/trace/elf_file.hpp"
#include "model/trace/site.hpp"

namespace rdma {

// By the symbol tables alone. Empty if they have no function there.
std::string function_at(const ElfFile& file, std::uint64_t address);

// Names the call at an address of the file: one frame, and before it one for each function that is
// inlined there. Fills in only `function` and `source`, as far as the file tells them.
std::vector<CallFrame> name_address(ElfFile& file, std::uint64_t address);

// A C++ name without its parameters, or any other as it is. A long one is cut short.
std::string readable_name(const char* symbol);

}  // namespace rdma
