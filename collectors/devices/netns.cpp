#include <map>

#include "base/strings.hpp"
#include "collectors/devices/discovery.hpp"
#include "collectors/registry.hpp"

namespace rdma {
namespace {

struct Namespace {
  Path path;
  std::string name;
  std::shared_ptr<Host> host;
};
using Namespaces = std::map<std::uint64_t, Namespace>;  // by inode

// Finds named network namespaces, and unnamed ones through the processes in them.
Namespaces find_namespaces(Host& host, Report& report) {
  Namespaces found;
  const std::vector<std::string> none;
  for (const std::string& name : host.list_directory({Root::named_namespaces, ""}).value_or(none)) {
    const Path path{Root::named_namespaces, name};
    if (const auto inode = host.inode(path)) found.try_emplace(*inode, Namespace{path, name, {}});
  }
  bool denied = false;
  for (const std::string& entry : host.list_directory({Root::procfs, ""}).value_or(none)) {
    if (!parse_number(entry)) continue;
    const Path path{Root::procfs, entry + "/ns/net"};
    const auto inode = host.inode(path);
    if (inode) found.try_emplace(*inode, Namespace{path, std::to_string(*inode), {}});
    denied = denied || (!inode && inode.error().reason == Reason::denied);
  }
  if (denied) {
    report.problems.push_back({Reason::denied,
                               "finding the namespaces of other users' processes needs "
                               "CAP_SYS_PTRACE, and no AppArmor profile that forbids it"});
  }
  if (const auto own = host.inode({Root::procfs, "self/ns/net"})) found.erase(*own);
  return found;
}

class NetnsCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    Report report;
    const auto shared = nldev::namespaces_share_devices(context.host);
    if (!shared) return fail(shared.error());
    if (*shared) return report;

    Namespaces namespaces = find_namespaces(context.host, report);
    for (auto& [inode, space] : namespaces) {
      // Each namespace's Host is cached, because unmounting its sysfs is slow.
      const auto known = known_.find(inode);
      const bool is_same =
          known != known_.end() && known->second.path.relative == space.path.relative;
      space.host = is_same ? known->second.host : context.host.in_namespace(space.path, inode);
      add_devices(space, context.settings, report);
    }
    known_ = std::move(namespaces);
    if (report.part<Discovery>().devices.empty() && !report.problems.empty())
      return fail(report.problems.back());
    report.is_incomplete = !report.problems.empty();
    return report;
  }

 private:
  static void add_devices(const Namespace& space, const Settings& settings, Report& report) {
    auto described = nldev::list_devices(*space.host);
    if (!described) return note_problem(report, described.error());
    for (nldev::Device& one : *described) {
      if (!admits_device(settings, one.name, report)) continue;
      Device& device =
          report.part<Discovery>().devices.emplace_back(device_of(*space.host, std::move(one)));
      device.netns = space.name;
      device.host = space.host;
    }
  }

  Namespaces known_;
};

}  // namespace

std::unique_ptr<Collector> make_netns_collector() { return std::make_unique<NetnsCollector>(); }

}  // namespace rdma
