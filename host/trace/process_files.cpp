#include "host/trace/process_files.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/strings.hpp"
#include "host/files.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxMapsBytes = std::size_t{16} << 20U;
constexpr std::size_t kMaxOpenFiles = 256;

// O_PATH opens nothing, so a device or a pipe under that name does no harm. No link leads out of
// the root.
Descriptor find_below(const std::string& root, const std::string& path) {
  const Descriptor folder(::open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  const open_how how{.flags = O_PATH | O_CLOEXEC,
                     .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  return Descriptor(::syscall(SYS_openat2, folder.get(), path.c_str(), &how, sizeof how));
}

std::string process_path(const Roots& roots, std::uint32_t pid, const char* name) {
  return roots.resolve(Root::procfs, std::to_string(pid) + "/" + name);
}

Descriptor open_regular(const Descriptor& found, std::optional<std::uint64_t> inode) {
  struct stat status {};
  if (::fstat(found.get(), &status) != 0 || !S_ISREG(status.st_mode)) return Descriptor();
  // overlayfs and btrfs give the mapping another device, and overlayfs other high bits.
  if (inode && static_cast<std::uint32_t>(*inode ^ status.st_ino) != 0) return Descriptor();
  const std::string again = "/proc/self/fd/" + std::to_string(found.get());
  return Descriptor(::open(again.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

Descriptor open_mapped(const Roots& roots, std::uint32_t pid, const MappedFile& mapped) {
  // The path of a process in a chroot begins at the host's root.
  for (const std::uint32_t viewer : {pid, 1U}) {
    const Descriptor found = find_below(process_path(roots, viewer, "root"), mapped.path);
    if (Descriptor file = open_regular(found, mapped.inode)) return file;
  }
  // This still leads to a program that has been replaced.
  const Descriptor program(::open(process_path(roots, pid, "exe").c_str(), O_PATH | O_CLOEXEC));
  return open_regular(program, mapped.inode);
}

}  // namespace

std::vector<MappedFile> parse_mappings(std::string_view maps) {
  static const RE2 pattern(R"((\w+)-(\w+) ..(.). (\w+) \S+ (\d+) +(/.*?)(?: \(deleted\))?)",
                           RE2::Latin1);
  std::vector<MappedFile> files;
  for (const std::string_view line : split(maps, '\n')) {
    if (line.find('/') == std::string_view::npos) continue;
    MappedFile part;
    char execution = 0;
    std::uint64_t offset = 0;
    if (!RE2::FullMatch({line.data(), line.size()}, pattern, RE2::Hex(&part.start),
                        RE2::Hex(&part.end), &execution, RE2::Hex(&offset), &part.inode,
                        &part.path)) {
      continue;
    }
    // A linker can begin several segments in a file's first page, right after one another.
    const bool continues = !files.empty() && files.back().inode == part.inode &&
                           (offset != 0 || files.back().end == part.start);
    if (!continues && offset != 0) continue;
    if (!continues) files.push_back(part);
    files.back().end = part.end;
    files.back().has_code = files.back().has_code || execution == 'x';
  }
  std::erase_if(files, [](const MappedFile& file) { return !file.has_code; });
  return files;
}

void ProcessFiles::open(const Roots& roots, std::uint32_t pid,
                        const std::function<bool(const MappedFile&)>& is_wanted) {
  mappings_ =
      parse_mappings(read_user_file(process_path(roots, pid, "maps"), kMaxMapsBytes).value_or(""));
  for (const MappedFile& mapped : mappings_) {
    if (open_.size() == kMaxOpenFiles || !is_wanted(mapped)) continue;
    open_.emplace(Name(mapped.path, mapped.inode), open_mapped(roots, pid, mapped));
  }
}

void ProcessFiles::open_debug_file(const Roots& roots, std::uint32_t pid,
                                   const std::string& build_id) {
  if (build_id.size() <= 2 || build_id.find_first_not_of("0123456789abcdef") != std::string::npos)
    return;
  const std::string path =
      "/usr/lib/debug/.build-id/" + build_id.substr(0, 2) + "/" + build_id.substr(2) + ".debug";
  open_.emplace(Name(build_id, 0),
                open_regular(find_below(process_path(roots, pid, "root"), path), std::nullopt));
}

ProcessFiles::FileRef ProcessFiles::parse_once(const Name& name) {
  if (const auto known = parsed_.find(name); known != parsed_.end()) return known->second;
  const auto descriptor = open_.find(name);
  if (descriptor == open_.end() || !descriptor->second) return nullptr;
  FileRef file = ElfFile::open(Descriptor(::dup(descriptor->second.get())));
  std::size_t bytes = file ? file->bytes() : 0;
  for (const auto& [key, other] : parsed_) bytes += other ? other->bytes() : 0;
  if (bytes > ElfFile::kMaxBytes) parsed_.clear();
  return parsed_[name] = std::move(file);
}

ProcessFiles::FileRef ProcessFiles::parse(const MappedFile& mapped) {
  return parse_once({mapped.path, mapped.inode});
}

ProcessFiles::FileRef ProcessFiles::parse_debug_file(const std::string& build_id) {
  FileRef file = parse_once({build_id, 0});
  return file && file->build_id() == build_id ? file : nullptr;
}

}  // namespace rdma
