#include "base/strings.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

// None of these is known to break a job, and each may be meant.
Finding& advise(Inquiry& inquiry, About about, std::string summary, std::string evidence) {
  Finding& finding = inquiry.report(std::move(about), 1, std::move(summary), std::move(evidence));
  finding.is_advice = true;
  return finding;
}

void advise_on_gpus(Inquiry& inquiry, bool (*is_meant)(const GpuPath&), const char* summary) {
  std::vector<std::string_view> gpus;
  for (const GpuPath& path : inquiry.view.pci.gpus) {
    if (is_meant(path)) gpus.emplace_back(path.gpu);
  }
  if (!gpus.empty())
    advise(inquiry, {}, summary,
           fmt::format("This holds for the GPUs at {}.", fmt::join(gpus, ", ")));
}

void find_no_way_to_gpu_memory(Inquiry& inquiry) {
  const PciBus& bus = inquiry.view.pci;
  if (bus.gpus.empty() || bus.has_peermem || bus.has_dmabuf != false) return;
  advise(inquiry, {}, "GPU memory cannot be registered.",
         "No peermem module is loaded, and NVIDIA's proprietary module exports no dmabuf.");
}

// Both are in hexadecimal, with the first CPU at the end. Absent if one is not known.
std::optional<bool> share_a_cpu(std::string_view one, std::string_view other) {
  if (one.empty() || other.find_first_not_of("0,") == std::string_view::npos) return std::nullopt;
  for (; !one.empty() && !other.empty(); one.remove_suffix(1), other.remove_suffix(1)) {
    const auto digit = [](std::string_view mask) {
      return parse_number(mask.substr(mask.size() - 1), 16).value_or(0);
    };
    if ((digit(one) & digit(other)) != 0) return true;
  }
  return false;
}

// A process that also uses a near adapter has chosen so.
void find_distant_processes(Inquiry& inquiry) {
  std::map<std::uint32_t, const Holder*> distant;
  std::set<std::uint32_t> near;
  for (const DeviceView& device : inquiry.view.devices) {
    if (!device.pcie) continue;
    for (const Holder& holder : device.holders) {
      if (!holder.owner.details || holder.amount_with_unlisted(kQp.name) == 0) continue;
      if (share_a_cpu(holder.owner.details->allowed_cpus, device.pcie->local_cpus) == false) {
        distant.emplace(holder.owner.id.pid, &holder);
      } else {
        near.insert(holder.owner.id.pid);
      }
    }
  }
  std::set<std::string> workloads;
  for (const auto& [pid, holder] : distant) {
    const Owner& owner = holder->owner;
    if (near.contains(pid) || !workloads.insert(owner.workload_name()).second) continue;
    advise(inquiry, {{Part::device, holder->device}, {Part::workload, owner.workload_name()}},
           fmt::format("{} runs far from {}.", owner.description(), holder->device),
           "None of the CPUs that it may use is local to an adapter on which it has QPs.")
        .process = owner;
  }
}

}  // namespace

FindingKinds kinds_of_gpu_paths() {
  return {
      {.name = "acs_redirects",
       .find =
           [](Inquiry& inquiry) {
             advise_on_gpus(
                 inquiry, [](const GpuPath& path) { return path.acs_redirects == true; },
                 "ACS sends traffic between GPUs and their adapters through the root complex.");
           },
       .meaning = "A PCIe switch between a GPU and its nearest adapter redirects their traffic "
                  "upwards, which slows GPUDirect RDMA. Only root can read this.",
       .fix = "Switch ACS off in the BIOS, unless devices are passed to guests.",
       .commands = "lspci -vvv | grep ACSCtl",
       .topic = "ACS"},
      {.name = "iommu_translates",
       .find =
           [](Inquiry& inquiry) {
             advise_on_gpus(
                 inquiry, [](const GpuPath& path) { return path.iommu_mode.starts_with("DMA"); },
                 "The IOMMU translates the addresses of the adapters next to GPUs.");
           },
       .meaning =
           "On many hosts, GPUDirect RDMA needs the IOMMU to be off or to pass addresses through.",
       .fix = "Boot with iommu=pt, unless the platform's vendor says otherwise.",
       .topic = "IOMMU"},
      {.name = "no_gpu_memory_access",
       .find = find_no_way_to_gpu_memory,
       .meaning = "The host has GPUs, but neither peermem nor dmabuf, so libraries copy through "
                  "host memory.",
       .fix = "Load nvidia_peermem, or use NVIDIA's open kernel modules.",
       .topic = "GPU memory"},
      {.name = "process_far_from_adapter",
       .find = find_distant_processes,
       .meaning = "A process is bound to CPUs of another NUMA node than that of its adapters. One "
                  "process stands for its workload.",
       .fix = "Bind it to the adapter's CPUs, or give it a nearer adapter.",
       .commands = "taskset -cp $PID; cat /sys/class/infiniband/$DEV/device/local_cpulist",
       .topic = "affinity"},
  };
}

}  // namespace rdma
