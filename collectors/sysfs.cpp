#include "collectors/sysfs.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace rdma {
namespace {

Result<std::uint64_t> read_counter_file(Files& files, const Path& path) {
  const auto content = files.read_file(path);
  if (!content) return fail(content.error());
  const auto hexadecimal = after(*content, "0x");
  const auto value =
      hexadecimal ? parse_number<std::uint64_t>(*hexadecimal, 16) : parse_number(*content);
  if (value) return *value;
  if (content->starts_with("N/A")) return fail(Reason::unsupported, path.relative + ": N/A");
  return fail(Reason::malformed, path.relative + ": not a number");
}

}  // namespace

std::string read_sysfs_text(Files& files, const Path& path) {
  return std::string(trim(files.read_file(path).value_or("")));
}

std::string read_link_name(Files& files, const Path& path) {
  const std::string target = files.read_link(path).value_or("");
  return target.substr(target.rfind('/') + 1);
}

bool is_pci_address(std::string_view name) {
  return name.size() >= 12 && std::count(name.begin(), name.end(), ':') == 2 &&
         name[name.size() - 2] == '.';
}

std::vector<std::string> pci_path_of(Files& files, const Path& link) {
  const std::string target = files.read_link(link).value_or("");
  std::vector<std::string> path;
  for (const std::string_view folder : split(target, '/')) {
    if (is_pci_address(folder)) path.emplace_back(folder);
  }
  return path;
}

std::optional<std::uint32_t> parse_enumeration(std::string_view text) {
  return parse_number<std::uint32_t>(text.substr(0, text.find(':')));
}

std::optional<std::string> DriverFiles::text(Host& host, Files& files, const Path& path,
                                             Report& report) {
  const auto content = backoff_.attempt(host, path.relative, [&] { return files.read_file(path); });
  if (content) return std::string(trim(*content));
  note_problem(report, content.error());
  return std::nullopt;
}

// Some drivers list a few counters that they never give, and a virtual function has many such.
void DriverFiles::judge_loss(const Context& context, const Path& folder, std::size_t given,
                             std::size_t refused, Report& report) {
  std::size_t& most = most_given_[folder.relative];
  most = std::max(most, given);
  const bool has_lost_some = refused > 0 && given < most;
  const bool lacks_most = refused > given && (given == 0 || context.device.adapter.empty());
  report.is_incomplete = report.is_incomplete || has_lost_some || lacks_most;
  const bool refuses_all = refused > 1 && given == 0 && folder.relative.ends_with("hw_counters");
  context.adapter->note_refusal(folder.relative, has_lost_some || refuses_all, context.host.now());
}

std::optional<NamedValues> DriverFiles::counters(const Context& context, const Path& folder,
                                                 Report& report, std::vector<std::string>* failed) {
  auto names = steady(context).list_directory(folder);
  if (!names) {
    note_problem(report, names.error());
    return std::nullopt;
  }
  NamedValues values;
  values.reserve(names->size());
  Files& files = open(context);
  Path path = folder;
  std::size_t refused = 0;
  for (std::string& name : *names) {
    if (name == "lifespan") continue;  // a setting: how long the kernel caches the others
    path.relative.assign(folder.relative).append("/").append(name);
    const auto value = backoff_.attempt(context.host, path.relative,
                                        [&] { return read_counter_file(files, path); });
    if (value) {
      values.push_back({std::move(name), *value});
    } else {
      note_problem(report, value.error());
      if (value.error().reason == Reason::failed) ++refused;
      if (failed != nullptr && value.error().reason != Reason::unsupported)
        failed->push_back(std::move(name));
    }
  }
  judge_loss(context, folder, values.size(), refused, report);
  return values;
}

}  // namespace rdma
