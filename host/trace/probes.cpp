#include "host/trace/probes.hpp"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "base/strings.hpp"
#include "host/files.hpp"
#include "host/trace/bpf_map.hpp"
#include "host/trace/digest.hpp"
#include "host/trace/privileges.hpp"

// cmake/probes.cmake embeds the compiled programs.
extern "C" const char rdma_probes_begin[];  // NOLINT(modernize-avoid-c-arrays)
extern "C" const char rdma_probes_end[];    // NOLINT(modernize-avoid-c-arrays)

namespace rdma {
namespace {

struct Feature {
  std::string_view name;
  const char* module;
  // Sets of programs, separated by spaces. Each set is attached whole or not at all, in this order.
  std::vector<std::string_view> alternatives;  // the feature needs at least one
  std::vector<std::string_view> extras;
};

std::vector<Feature> all_features() {
  return {
      {"verbs_failures", "ib_uverbs", {"verbs_ioctl verbs_write"}},
      {"cm_failures", "rdma_ucm", {"cm_write"}},
      {"memory_causes",
       "ib_uverbs",
       {"pin", "pin_va"},
       {"pin_peer", "dmabuf", "dmabuf_pinned", "dmabuf_direct"}},
      {"cgroup_causes", "ib_core", {"charge"}},
      {kObjectsFeature, "ib_uverbs", {"destroy commit"}},
      {"contexts", "ib_uverbs", {"context_closed context_opened"}},
      {"cm_ids",
       "rdma_cm",
       {"cm_destroyed cm_bound cm_resolving cm_routing cm_accepted cm_created"}},
  };
}

bool exists_in_sysfs(const Roots& roots, const std::string& path) {
  return ::access(roots.resolve(Root::sysfs, path).c_str(), F_OK) == 0;
}

// Says why a feature cannot be attached, as far as that is known before trying.
TraceFeature examine(const Roots& roots, const Feature& feature) {
  const std::string name(feature.name);
  const std::string module = feature.module;
  const std::string lockdown = roots.resolve(Root::sysfs, "kernel/security/lockdown");
  if (!exists_in_sysfs(roots, "kernel/btf/vmlinux")) {
    return {name, "the kernel has no BTF", "use a kernel built with CONFIG_DEBUG_INFO_BTF"};
  }
  if (!exists_in_sysfs(roots, "module/" + module)) {
    return {name, "the module " + module + " was not loaded when tracing began",
            "modprobe " + module + ", and restart the exporter"};
  }
  // A module that is built in has no initstate, and its BTF is the kernel's.
  if (exists_in_sysfs(roots, "module/" + module + "/initstate") &&
      !exists_in_sysfs(roots, "kernel/btf/" + module)) {
    return {name, "the module " + module + " has no BTF",
            "use Linux 5.15 or later, and build OFED's modules with the kernel's vmlinux at hand"};
  }
  if (query_file(Operation::read_file, AT_FDCWD, lockdown).value_or("").find("[confid") !=
      std::string::npos) {
    return {name, "the kernel is locked down for confidentiality", "boot with lockdown=integrity"};
  }
  if (!has_sys_admin()) {
    return {name, "the exporter lacks CAP_SYS_ADMIN",
            "run it as root, with the shipped systemd drop-in, or with the chart's trace.enabled"};
  }
  return {name};
}

TraceFeature explain(const Feature& feature, int error) {
  const std::string name(feature.name);
  if (error == ESRCH) {
    return {name, "this kernel lacks the function to attach to",
            "report the kernel's version; the function may be inlined or renamed"};
  }
  if (error == EPERM) {
    return {name, "the kernel does not permit eBPF here",
            "allow the bpf system call, outside any user namespace"};
  }
  return {name, "the kernel refused the program: " + std::generic_category().message(error),
          "use Linux 5.15 or later, with lockdown no stricter than integrity"};
}

}  // namespace

bool is_in_host_pid_namespace(const Roots& roots) {
  // The initial namespace has a fixed inode number.
  return query_file(Operation::inode, AT_FDCWD, roots.resolve(Root::procfs, "self/ns/pid")) ==
         std::to_string(0xEFFFFFFCU);
}

void Probes::Close::operator()(bpf_object* object) const { bpf_object__close(object); }

void Probes::Close::operator()(bpf_link* link) const { bpf_link__destroy(link); }

// Leaves out the programs whose function the kernel lacks. Null if the kernel refuses any other.
Probes::Object Probes::load(const std::function<bool(const std::string&)>& is_wanted,
                            Errors& errors) {
  const auto size = static_cast<std::size_t>(rdma_probes_end - rdma_probes_begin);
  const bpf_object_open_opts options{.sz = sizeof options, .object_name = "rdma"};
  Object object(bpf_object__open_mem(rdma_probes_begin, size, &options));
  if (!object) throw std::system_error(errno, std::generic_category(), "opening the eBPF programs");
  std::vector<std::string> chosen;
  for (bpf_program* program = nullptr;
       (program = bpf_object__next_program(object.get(), program)) != nullptr;) {
    const std::string name = bpf_program__name(program);
    const std::string function(split(bpf_program__section_name(program), '/').back());
    const bool is_tried = is_wanted(name);
    if (is_tried) errors[name] = -bpf_program__set_attach_target(program, 0, function.c_str());
    if (is_tried && errors[name] == 0) chosen.push_back(name);
    bpf_program__set_autoload(program, is_tried && errors[name] == 0);
  }
  const int error = chosen.empty() ? ESRCH : -bpf_object__load(object.get());
  for (const std::string& name : chosen) errors[name] = error;
  return error == 0 ? std::move(object) : nullptr;
}

// libbpf loads all programs or none, so after a refusal each is tried alone.
void Probes::load_what_works(Errors& errors) {
  object_ = load([](const std::string&) { return true; }, errors);
  if (object_) return;
  for (const auto& entry : Errors(errors)) {
    if (entry.second == ESRCH || entry.second == EPERM) continue;
    load([&](const std::string& name) { return name == entry.first; }, errors);
  }
  const Errors alone = errors;
  object_ = load([&](const std::string& name) { return alone.at(name) == 0; }, errors);
}

void Probes::set_globals(const Roots& roots) const {
  const trace_globals globals{
      .own_pid = is_in_host_pid_namespace(roots) ? static_cast<__u32>(::getpid()) : 0,
      .page_bytes = static_cast<__u32>(::getpagesize())};
  BpfMap<__u32, trace_globals>(map(".bss")).store(0, globals);
}

bool Probes::attach_all(std::string_view programs, Errors& errors) {
  std::vector<Link> links;
  for (const std::string_view word : split(programs, ' ')) {
    const std::string name(word);
    if (errors[name] != 0) return false;
    links.emplace_back(
        bpf_program__attach(bpf_object__find_program_by_name(object_.get(), name.c_str())));
    if (!links.back()) {
      errors[name] = errno;
      return false;
    }
  }
  std::ranges::move(links, std::back_inserter(links_));
  return true;
}

Probes::Probes(const Roots& roots) {
  // Each failure is reported in one sentence instead.
  libbpf_set_print(nullptr);
  const std::vector<Feature> features = all_features();
  for (const Feature& feature : features) features_.push_back(examine(roots, feature));
  if (std::ranges::none_of(features_, &TraceFeature::is_attached)) return;
  Errors errors;
  load_what_works(errors);
  if (object_) set_globals(roots);
  for (std::size_t at = 0; at < features.size(); ++at) {
    if (!features_[at].is_attached()) continue;
    bool works = false;
    int error = ESRCH;
    for (const std::string_view programs : features[at].alternatives) {
      works = attach_all(programs, errors) || works;
      for (const std::string_view name : split(programs, ' ')) {
        if (const int own = errors[std::string(name)]; own != 0 && own != ESRCH) error = own;
      }
    }
    for (const std::string_view programs : features[at].extras) attach_all(programs, errors);
    if (!works) features_[at] = explain(features[at], error);
  }
}

int Probes::map(const char* name) const {
  return bpf_object__find_map_fd_by_name(object_.get(), name);
}

}  // namespace rdma
