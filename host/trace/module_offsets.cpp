#include "host/trace/module_offsets.hpp"

#include <bpf/btf.h>
#include <unistd.h>

#include <memory>
#include <optional>
#include <span>

namespace rdma {
namespace {

struct WantedOffset {
  trace_offset offset;
  const char* module;
  std::string_view name;    // of a structure, or of a function
  std::string_view member;  // empty for a function's result
  bool is_optional = false;
};

constexpr auto kWantedOffsets = std::to_array<WantedOffset>({
    {TRACE_DEVICE_INDEX, "ib_uverbs", "ib_device", "index"},
    {TRACE_DEVICE_NAME, "ib_uverbs", "ib_device", "name"},
    {TRACE_DEVICE_CGROUP, "ib_uverbs", "ib_device", "cg_device", true},
    {TRACE_DEVICE_OPS, "ib_uverbs", "ib_device", "ops"},
    {TRACE_OPS_DRIVER, "ib_uverbs", "ib_device_ops", "driver_id"},
    {TRACE_ENTRY_VALID, "ib_uverbs", "rdma_restrack_entry", "valid"},
    {TRACE_ENTRY_ID, "ib_uverbs", "rdma_restrack_entry", "id"},
    {TRACE_CONTEXT_DEVICE, "ib_uverbs", "ib_ucontext", "device"},
    {TRACE_CONTEXT_ENTRY, "ib_uverbs", "ib_ucontext", "res"},
    {TRACE_PD_ENTRY, "ib_uverbs", "ib_pd", "res"},
    {TRACE_CQ_ENTRY, "ib_uverbs", "ib_cq", "res"},
    {TRACE_QP_ENTRY, "ib_uverbs", "ib_qp", "res"},
    {TRACE_SRQ_ENTRY, "ib_uverbs", "ib_srq", "res"},
    {TRACE_MR_ENTRY, "ib_uverbs", "ib_mr", "res"},
    {TRACE_GID_INDEX, "ib_uverbs", "ib_gid_attr", "index"},
    {TRACE_UVERBS_DEVICE, "ib_uverbs", "ib_uverbs_device", "ib_dev"},
    {TRACE_FILE_UVERBS, "ib_uverbs", "ib_uverbs_file", "device"},
    {TRACE_FILE_CONTEXT, "ib_uverbs", "ib_uverbs_file", "ucontext"},
    {TRACE_BUNDLE_FILE, "ib_uverbs", "uverbs_attr_bundle", "ufile"},
    {TRACE_TYPE_ID, "ib_uverbs", "uverbs_api_object", "id"},
    {TRACE_HANDLE_CONTEXT, "ib_uverbs", "ib_uobject", "context"},
    {TRACE_HANDLE_OBJECT, "ib_uverbs", "ib_uobject", "object"},
    {TRACE_HANDLE_TYPE, "ib_uverbs", "ib_uobject", "uapi_object"},
    {TRACE_CM_ID_DEVICE, "rdma_cm", "rdma_cm_id", "device"},
    {TRACE_CM_ID_ENTRY, "rdma_cm", "rdma_id_private", "res"},
    {TRACE_DEVX_ID, "mlx5_ib", "devx_obj", "obj_id", true},
    {TRACE_QP_DEVICE, "ib_uverbs", "ib_qp", "device"},
    {TRACE_QP_NUMBER, "ib_uverbs", "ib_qp", "qp_num"},
    {TRACE_CHANGE_ADDRESS, "ib_uverbs", "ib_qp_attr", "ah_attr"},
    // rdma_ah_attr begins with its ib_global_route.
    {TRACE_ADDRESS_GID, "ib_uverbs", "ib_global_route", "dgid"},
    {TRACE_ADDRESS_GID_INDEX, "ib_uverbs", "ib_global_route", "sgid_index"},
    {TRACE_ADDRESS_FLAGS, "ib_uverbs", "rdma_ah_attr", "ah_flags"},
    {TRACE_ADDRESS_LID, "ib_uverbs", "rdma_ah_attr", "ib"},
    {TRACE_ENTRY_TASK, "ib_uverbs", "rdma_restrack_entry", "task"},
    {TRACE_ENTRY_MODULE, "ib_uverbs", "rdma_restrack_entry", "kern_name"},
    {TRACE_CM_ID_ROUTE, "rdma_cm", "rdma_cm_id", "route"},
    {TRACE_PIN_VA_RESULT, "ib_uverbs", "__ib_umem_get_va", "", true},
    {TRACE_PIN_PEER_RESULT, "ib_uverbs", "ib_umem_get_peer", "", true},
    {TRACE_DMABUF_RESULT, "ib_uverbs", "ib_umem_dmabuf_get", "", true},
    {TRACE_DMABUF_PINNED_RESULT, "ib_uverbs", "ib_umem_dmabuf_get_pinned", "", true},
    {TRACE_DMABUF_DIRECT_RESULT, "ib_uverbs", "ib_umem_dmabuf_get_pinned_with_dma_device", "",
     true},
});
static_assert(kWantedOffsets.size() == TRACE_OFFSETS);

using Btf = std::unique_ptr<btf, void (*)(btf*)>;

// A module's BTF continues the kernel's, and has only the types that are not the same there. So
// the search goes from the end.
const btf_type* last_type(const btf* types, int kind, std::string_view name) {
  for (__u32 id = btf__type_cnt(types); id-- > 1;) {
    const btf_type* const type = btf__type_by_id(types, id);
    if (btf_kind(type) == kind && name == btf__name_by_offset(types, type->name_off)) return type;
  }
  return nullptr;
}

// Also looks into members that have no name, as struct_group() makes them.
// NOLINTNEXTLINE(misc-no-recursion): the kernel has checked that its types do not nest for ever
std::optional<__u32> offset_in(const btf* types, const btf_type* whole, std::string_view name) {
  if (whole == nullptr || !btf_is_composite(whole)) return std::nullopt;
  for (__u32 at = 0; at < btf_vlen(whole); ++at) {
    const btf_member& member = btf_members(whole)[at];
    const __u32 offset = btf_member_bit_offset(whole, at) / 8;
    if (name == btf__name_by_offset(types, member.name_off)) return offset;
    if (member.name_off != 0) continue;
    if (const auto inner = offset_in(types, btf__type_by_id(types, member.type), name)) {
      return offset + *inner;
    }
  }
  return std::nullopt;
}

std::optional<__u32> find_offset(const btf* types, const WantedOffset& wanted) {
  if (types == nullptr) return std::nullopt;
  if (!wanted.member.empty()) {
    return offset_in(types, last_type(types, BTF_KIND_STRUCT, wanted.name), wanted.member);
  }
  const btf_type* const function = last_type(types, BTF_KIND_FUNC, wanted.name);
  if (function == nullptr) return std::nullopt;
  return static_cast<__u32>(sizeof(__u64) * btf_vlen(btf__type_by_id(types, function->type)));
}

}  // namespace

ModuleOffsets read_module_offsets(const Roots& roots) {
  const auto path_of = [&](const std::string& name) {
    return roots.resolve(Root::sysfs, "kernel/btf/" + name);
  };
  const Btf kernel(btf__parse_raw(path_of("vmlinux").c_str()), btf__free);
  std::map<std::string, Btf> modules;
  // A module that is built in has no BTF of its own.
  const auto types_of = [&](const std::string& module) -> const btf* {
    const std::string path = path_of(module);
    if (!kernel || ::access(path.c_str(), F_OK) != 0) return kernel.get();
    if (!modules.contains(module)) {
      modules.emplace(module, Btf(btf__parse_raw_split(path.c_str(), kernel.get()), btf__free));
    }
    return modules.at(module).get();
  };
  ModuleOffsets offsets;
  for (const WantedOffset& wanted : kWantedOffsets) {
    auto found = find_offset(types_of(wanted.module), wanted);
    // Newer kernels pin memory in ib_core.
    if (!found && wanted.member.empty()) found = find_offset(types_of("ib_core"), wanted);
    offsets.values.at(wanted.offset) = found.value_or(0);
    if (found || wanted.is_optional) continue;
    offsets.missing.emplace(wanted.module,
                            std::string(wanted.name) + "." + std::string(wanted.member));
  }
  return offsets;
}

}  // namespace rdma
