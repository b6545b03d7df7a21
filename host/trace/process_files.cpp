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
constexpr std::size_t kMaxOpenFiles = 64;

// O_PATH opens nothing, so a device or a pipe under that name does no harm. No link leads out of
// the root.
Descriptor find_below(const std::string& root, const std::string& path) {
  const Descriptor folder(::open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  const open_how how{.flags = O_PATH | O_CLOEXEC,
                     .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  return Descriptor(::syscall(SYS_openat2, folder.get(), path.c_str(), &how, sizeof how));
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

std::string ProcessFiles::process_path(std::uint32_t pid, const char* name) const {
  return roots_.resolve(Root::procfs, std::to_string(pid) + "/" + name);
}

std::vector<MappedFile> ProcessFiles::mappings_of(std::uint32_t pid) const {
  return parse_mappings(read_user_file(process_path(pid, "maps"), kMaxMapsBytes).value_or(""));
}

ProcessFiles::FileRef ProcessFiles::open_regular(const Descriptor& found,
                                                 std::optional<std::uint64_t> inode) {
  struct stat status {};
  if (::fstat(found.get(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  // overlayfs and btrfs give the mapping another device, and overlayfs other high bits.
  if (inode && static_cast<std::uint32_t>(*inode ^ status.st_ino) != 0) return nullptr;
  const Identity identity{status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec,
                          status.st_mtim.tv_nsec};
  if (const auto known = open_.find(identity); known != open_.end()) return known->second;
  const std::string again = "/proc/self/fd/" + std::to_string(found.get());
  FileRef file =
      ElfFile::open(Descriptor(::open(again.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
  std::size_t bytes = file ? file->bytes() : 0;
  for (const auto& [key, other] : open_) bytes += other ? other->bytes() : 0;
  if (bytes > ElfFile::kMaxBytes || open_.size() == kMaxOpenFiles) open_.clear();
  return open_[identity] = std::move(file);
}

ProcessFiles::FileRef ProcessFiles::open(std::uint32_t pid, const MappedFile& mapped) {
  // The path of a process in a chroot begins at the host's root.
  for (const std::uint32_t viewer : {pid, 1U}) {
    const Descriptor found = find_below(process_path(viewer, "root"), mapped.path);
    if (FileRef file = open_regular(found, mapped.inode)) return file;
  }
  // This still leads to a program that has been replaced.
  return open_regular(Descriptor(::open(process_path(pid, "exe").c_str(), O_PATH | O_CLOEXEC)),
                      mapped.inode);
}

ProcessFiles::FileRef ProcessFiles::open_debug_file(std::uint32_t pid,
                                                    const std::string& build_id) {
  if (build_id.size() <= 2) return nullptr;
  const std::string path =
      "/usr/lib/debug/.build-id/" + build_id.substr(0, 2) + "/" + build_id.substr(2) + ".debug";
  FileRef file = open_regular(find_below(process_path(pid, "root"), path), std::nullopt);
  return file && file->build_id() == build_id ? file : nullptr;
}

}  // namespace rdma
