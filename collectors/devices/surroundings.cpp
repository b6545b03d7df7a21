#include "collectors/devices/surroundings.hpp"

#include "collectors/sysfs.hpp"

namespace rdma {

Surroundings read_surroundings(Host& host) {
  // The initial namespaces have fixed inode numbers.
  constexpr std::uint64_t kFirstPidNamespace = 0xEFFFFFFC;
  constexpr std::uint64_t kFirstCgroupNamespace = 0xEFFFFFFB;
  Surroundings found{.is_known = true};
  found.kernel_release = read_sysfs_text(host, {Root::procfs, "sys/kernel/osrelease"});
  found.is_in_hosts_pid_namespace =
      host.inode({Root::procfs, "self/ns/pid"}).map([](std::uint64_t inode) {
        return inode == kFirstPidNamespace;
      });
  found.is_in_hosts_cgroup_namespace =
      host.inode({Root::procfs, "self/ns/cgroup"}).value_or(kFirstCgroupNamespace) ==
      kFirstCgroupNamespace;
  // Process 1 belongs to root, so it is hidden whenever hidepid applies to us.
  found.sees_other_users = host.read_file({Root::procfs, "1/stat"}).has_value();
  const auto names = host.list_directory({Root::sysfs, "class/infiniband_verbs"});
  for (const std::string& name : names.value_or(std::vector<std::string>())) {
    if (!name.starts_with("uverbs")) continue;
    const Path device = {Root::sysfs, "class/infiniband_verbs/" + name + "/ibdev"};
    found.verbs_nodes[read_sysfs_text(host, device)] = {
        name, host.inode({Root::dev, "infiniband/" + name}).has_value()};
  }
  return found;
}

}  // namespace rdma
