#include "host/host.hpp"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "base/strings.hpp"
#include "host/files.hpp"

namespace rdma {
namespace {

Result<NamedValues> parse_named_values(const std::string& list) {
  NamedValues values;
  for (const std::string_view item : split(list, '\0')) {
    const std::size_t space = item.find(' ');
    const auto value = parse_number(item.substr(0, space));
    if (!value || space == std::string_view::npos) return fail(Reason::malformed, "bad value list");
    values.push_back({std::string(item.substr(space + 1)), *value});
  }
  return values;
}

Result<std::uint64_t> parse_whole_number(const std::string& text) {
  if (const auto number = parse_number(text)) return *number;
  return fail(Reason::malformed, "bad number");
}

}  // namespace

void append_item(std::string& list, std::string_view item) { list.append(item).push_back('\0'); }

void append_named_value(std::string& list, std::string_view name, std::uint64_t value) {
  list.append(std::to_string(value)).push_back(' ');
  append_item(list, name);
}

Time Host::now() { return Clock::now(); }

void Host::pause(Duration duration) { std::this_thread::sleep_for(duration); }

bool Host::is_thread_blocked(int thread) {
  const std::string path = "/proc/self/task/" + std::to_string(thread) + "/stat";
  const std::string stat = query_file(Operation::read_file, AT_FDCWD, path).value_or("");
  const std::string_view state = std::string_view(stat).substr(stat.rfind(')') + 1, 2);
  return state == " D" || state == " S" || state == " I";
}

Result<std::string> Files::read_file(const Path& path, KeptFile* kept) {
  return answer({Operation::read_file, path.root, path.relative, kept});
}

Result<std::vector<std::string>> Files::list_directory(const Path& path) {
  const auto list = answer({Operation::list_directory, path.root, path.relative});
  if (!list) return fail(list.error());
  auto names = split(*list, '\0');
  std::sort(names.begin(), names.end());
  return std::vector<std::string>(names.begin(), names.end());
}

Result<std::string> Files::read_link(const Path& path) {
  return answer({Operation::read_link, path.root, path.relative});
}

Result<std::uint64_t> Files::count_entries(const Path& path) {
  return answer({Operation::count_entries, path.root, path.relative}).and_then(parse_whole_number);
}

Result<std::uint64_t> Files::inode(const Path& path) {
  return answer({Operation::inode, path.root, path.relative}).and_then(parse_whole_number);
}

Result<NamedValues> Host::verbs_limits(std::uint32_t device_index, std::string_view device_name) {
  return answer({Operation::verbs_limits, {}, std::to_string(device_index), nullptr, device_name})
      .and_then(parse_named_values);
}

Result<NamedValues> Host::netdev_statistics(std::string_view netdev) {
  return answer({Operation::netdev_statistics, {}, netdev}).and_then(parse_named_values);
}

Result<NamedValues> Host::firmware_health(std::string_view pci_address) {
  return answer({Operation::firmware_health, {}, pci_address}).and_then(parse_named_values);
}

Result<std::string> Host::check_is_process(std::uint32_t id) {
  return answer({Operation::is_process, {}, std::to_string(id)});
}

}  // namespace rdma
