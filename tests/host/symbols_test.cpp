// Traced programs' files are untrusted. These tests damage a small program that has debug data.
#include "host/trace/symbols.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>

#include <cstring>
#include <random>

#include "host/files.hpp"
#include "host/trace/process_files.hpp"
#include "tests/support/catch.hpp"

namespace rdma {
namespace {

struct Program {
  std::string bytes = read_user_file(LEAKY_PLUGIN, ElfFile::kMaxBytes).value();

  std::unique_ptr<ElfFile> open(off_t padded_to = 0) const {
    Descriptor file(::memfd_create("program", MFD_CLOEXEC));
    REQUIRE(write_all(file.get(), bytes, "program"));
    if (padded_to > 0) REQUIRE(::ftruncate(file.get(), padded_to) == 0);
    descriptor = file.get();
    return ElfFile::open(std::move(file));
  }

  template <typename Value>
  Value at(std::size_t offset) const {
    Value value{};
    std::memcpy(&value, &bytes.at(offset), sizeof value);
    return value;
  }

  // Where the section's header is in the file.
  std::size_t header_of(std::string_view name) const {
    const auto file = at<Elf64_Ehdr>(0);
    const auto place = [&](std::size_t number) {
      return file.e_shoff + number * sizeof(Elf64_Shdr);
    };
    const std::size_t names = at<Elf64_Shdr>(place(file.e_shstrndx)).sh_offset;
    std::size_t number = 0;
    while (name != &bytes.at(names + at<Elf64_Shdr>(place(number)).sh_name)) ++number;
    return place(number);
  }

  void claim_size(std::string_view section, std::uint64_t size) {
    std::memcpy(&bytes.at(header_of(section) + offsetof(Elf64_Shdr, sh_size)), &size, sizeof size);
  }

  // The plugin's one function ends its code.
  std::uint64_t address =
      at<Elf64_Shdr>(header_of(".text")).sh_addr + at<Elf64_Shdr>(header_of(".text")).sh_size - 2;
  mutable int descriptor = -1;
};

constexpr off_t kTerabyte = off_t{1} << 40U;

TEST_CASE("A section over the budget costs only what it tells") {
  Program program;
  const CallFrame whole = name_address(*program.open(), program.address).back();
  CHECK(whole.function == "open_window");
  CHECK_THAT(whole.source, has_text("leaky_plugin.cpp:"));

  program.claim_size(".debug_info", kTerabyte / 2);
  const auto huge = program.open(kTerabyte);
  REQUIRE(huge);
  CHECK(huge->bytes() < 65536);
  CHECK(huge->build_id().size() == 40);
  const CallFrame named = name_address(*huge, program.address).back();
  CHECK(named.function == "open_window");
  CHECK(named.source.empty());
}

TEST_CASE("A file that is cut short while it is open gives no name") {
  const Program program;
  const auto file = program.open();
  REQUIRE(::ftruncate(program.descriptor, 0) == 0);
  CHECK(name_address(*file, program.address).at(0).function.empty());
}

TEST_CASE("Damaged files give some name or none") {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp): the test must repeat
  const Program intact;
  int named = 0;
  for (int round = 0; round < 300; ++round) {
    Program program = intact;
    for (int flips = 0; flips < 30; ++flips) {
      program.bytes[random() % program.bytes.size()] = static_cast<char>(random());
    }
    const auto file = program.open();
    if (file && name_address(*file, program.address).back().function == "open_window") ++named;
  }
  CHECK(named > 100);
  CHECK(named < 300);
}

TEST_CASE("C++ names are readable and short") {
  CHECK(readable_name("_ZN7storage6Server14handle_timeoutEv") == "storage::Server::handle_timeout");
  CHECK(readable_name("_ZN1a1bEi.isra.0") == "a::b");
  CHECK(readable_name("main.cold") == "main");
  // Each argument repeats the one before it twice, so the whole name would have 2^34 parts.
  std::string doubling = "_Z1fI1pIiiE";
  for (const char last : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXY")) {
    doubling += {'S', '0', '_', 'I', 'S', last, '_', 'S', last, '_', 'E'};
  }
  const std::string name = readable_name((doubling + "Evv").c_str());
  CHECK(name.starts_with("f<p<int, int>, p<p<int, int>, p<int, int> >"));
  CHECK(name.size() == 203);
}

TEST_CASE("Mappings are joined into files") {
  const auto files = parse_mappings(
      "400000-401000 r--p 00000000 00:1a 7 /opt/my app (deleted)\n"
      "401000-402000 r-xp 00000000 00:1a 7 /opt/my app (deleted)\n"
      "402000-403000 rw-p 00000000 00:00 0 [heap]\n"
      "500000-501000 r--p 00000000 00:1a 8 /data\n"
      "600000-601000 r--p 00000000 00:1a 9 /lib/\xff.so\n"
      "601000-603000 r-xp 00001000 00:1a 9 /lib/\xff.so\n");
  REQUIRE(files.size() == 2);
  CHECK(std::tie(files[0].path, files[0].start, files[0].end) ==
        std::tuple("/opt/my app", 0x400000U, 0x402000U));
  CHECK(std::tie(files[1].inode, files[1].end) == std::tuple(9U, 0x603000U));
}

}  // namespace
}  // namespace rdma
