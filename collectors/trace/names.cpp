#include "collectors/trace/names.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>

#include "host/trace/errno_name.hpp"
#include "host/trace/records.h"

namespace rdma {
namespace {

// The numbers are user ABI, from ib_user_ioctl_cmds.h, ib_user_verbs.h, rdma_user_cm.h and
// mlx5_user_ioctl_cmds.h. Some are newer than the headers that this is built with.
constexpr std::uint32_t kDevxObject = 0x1001;

constexpr std::uint32_t call(std::uint32_t object, std::uint32_t method) {
  return object << 16U | method;
}

struct Verb {
  const char* name;
  std::array<std::uint32_t, 3> calls;
  CallRole role = CallRole::is_needed;
};

constexpr std::uint32_t written(std::uint32_t command) { return call(TRACE_CALL_WRITE, command); }
constexpr std::uint32_t of_cm(std::uint32_t command) { return call(TRACE_CALL_CM, command); }

// Queries are left out, since libraries try them to see what exists. So are rdma_disconnect and
// rdma_notify, which fail whenever the peer was faster.
constexpr auto kVerbs = std::to_array<Verb>({
    {"open_device", {written(0), call(0, 3)}},
    {"alloc_pd", {written(3)}},
    {"dealloc_pd", {written(4), call(1, 0)}, CallRole::tidies_up},
    {"create_ah", {written(5)}},
    {"destroy_ah", {written(8), call(6, 0)}, CallRole::tidies_up},
    {"reg_mr", {written(9), call(7, 5)}},
    {"reg_dm_mr", {call(7, 0)}},
    {"reg_dmabuf_mr", {call(7, 4)}},
    {"rereg_mr", {written(11)}},
    {"dereg_mr", {written(13), call(7, 1)}, CallRole::tidies_up},
    {"alloc_mw", {written(14)}},
    {"dealloc_mw", {written(16), call(8, 0)}, CallRole::tidies_up},
    {"create_comp_channel", {written(17)}},
    {"create_cq", {written(18), call(3, 0)}},
    {"resize_cq", {written(19)}},
    {"destroy_cq", {written(20), call(3, 1)}, CallRole::tidies_up},
    {"create_qp", {written(24), call(4, 0)}},
    {"modify_qp", {written(26)}},
    {"destroy_qp", {written(27), call(4, 1)}, CallRole::tidies_up},
    {"attach_mcast", {written(30)}},
    {"detach_mcast", {written(31)}, CallRole::tidies_up},
    {"create_srq", {written(32), written(39), call(5, 0)}},
    {"modify_srq", {written(33)}},
    {"destroy_srq", {written(35), call(5, 1)}, CallRole::tidies_up},
    {"open_xrcd", {written(37)}},
    {"close_xrcd", {written(38), call(10, 0)}, CallRole::tidies_up},
    {"open_qp", {written(40)}},
    {"create_flow", {written(50)}},
    {"destroy_flow", {written(51), call(9, 0)}, CallRole::tidies_up},
    {"create_wq", {written(52), call(12, 0)}},
    {"modify_wq", {written(53)}},
    {"destroy_wq", {written(54), call(12, 1)}, CallRole::tidies_up},
    {"create_rwq_ind_table", {written(55)}},
    {"destroy_rwq_ind_table", {written(56), call(11, 0)}, CallRole::tidies_up},
    {"modify_cq", {written(57)}},
    {"alloc_dm", {call(14, 0)}, CallRole::is_optional},
    {"free_dm", {call(14, 1)}, CallRole::tidies_up},
    {"create_counters", {call(15, 0)}},
    {"destroy_counters", {call(15, 1)}, CallRole::tidies_up},
    {"mlx5dv_create_flow", {call(9, 0x1000)}},
    {"mlx5dv_devx_obj_create", {call(kDevxObject, 0x1000)}},
    {"mlx5dv_devx_obj_destroy", {call(kDevxObject, 0x1001)}, CallRole::tidies_up},
    {"mlx5dv_devx_obj_modify", {call(kDevxObject, 0x1002)}},
    {"mlx5dv_devx_umem_reg", {call(0x1002, 0x1000)}},
    {"mlx5dv_devx_umem_dereg", {call(0x1002, 0x1001)}, CallRole::tidies_up},
    // libmlx5 allocates these for plain contexts and QPs too.
    {"alloc_uar", {call(0x1008, 0x1000)}},
    {"rdma_create_id", {of_cm(0)}},
    {"rdma_destroy_id", {of_cm(1)}, CallRole::tidies_up},
    {"rdma_bind_addr", {of_cm(2), of_cm(20)}},
    {"rdma_resolve_addr", {of_cm(3), of_cm(21)}},
    {"rdma_resolve_route", {of_cm(4)}},
    {"rdma_connect", {of_cm(6)}},
    {"rdma_listen", {of_cm(7)}},
    {"rdma_accept", {of_cm(8)}},
    {"rdma_reject", {of_cm(9)}, CallRole::tidies_up},
    {"rdma_join_multicast", {of_cm(16), of_cm(22)}},
    {"rdma_leave_multicast", {of_cm(17)}, CallRole::tidies_up},
    {"rdma_migrate_id", {of_cm(18)}},
});

bool is_probe_or_retry(const Verb& verb, int error) {
  // UCX and NCCL test for dmabuf by registering the descriptor -1.
  if (error == EBADF) return std::string_view(verb.name) == "reg_dmabuf_mr";
  return trace_is_probe_or_retry(error) != 0;
}

// An errno alone is no evidence: EINVAL, ENOMEM and ETIMEDOUT each have many sources.
const char* cause_of(int error, std::uint32_t check) {
  switch (check) {
    case TRACE_CHECK_MEMLOCK:
      return "memlock";
    case TRACE_CHECK_CGROUP:
      return "cgroup";
    case TRACE_CHECK_NETWORK:
      return "network";
    case TRACE_CHECK_FIRMWARE:
    case TRACE_CHECK_FIRMWARE_LIMIT:
      return "device";
    case TRACE_CHECK_PIN:
      // Below the memlock limit, ENOMEM means that the kernel lacks memory. EINVAL is for the
      // length.
      return error == ENOMEM || error == EINVAL ? "other" : "address";
    case TRACE_CHECK_DMABUF:
      return error == ENOMEM ? "other" : "address";
    default:
      return "other";
  }
}

}  // namespace

std::string name_of_traced_kind(std::uint32_t kind) {
  static const std::map<std::uint32_t, const char*> names = {
      {1, "pd"},
      {3, "cq"},
      {4, "qp"},
      {5, "srq"},
      {6, "ah"},
      {7, "mr"},
      {8, "mw"},
      {9, "flow"},
      {10, "xrcd"},
      {11, "rwq_ind_table"},
      {12, "wq"},
      {13, "flow_action"},
      {14, "dm"},
      {15, "counters"},
      {17, "dmah"},
      {TRACE_KIND_CM_ID, "cm_id"},
      {TRACE_KIND_CONTEXT, "ctx"},
      {0x1002, "devx_umem"},
      {0x1003, "flow_matcher"},
      {0x1006, "var"},
      {0x1007, "pp"},
      {0x1008, "uar"},
      {0x1009, "steering_anchor"},
      // By the firmware command that created it.
      {call(0x200, kDevxObject), "devx_mkey"},
      {call(0x400, kDevxObject), "devx_cq"},
      {call(0x500, kDevxObject), "devx_qp"},
      {call(0x710, kDevxObject), "devx_dct"},
      {call(0x717, kDevxObject), "devx_xrq"},
      {call(0x90c, kDevxObject), "devx_rmp"},
      {call(0xa00, kDevxObject), "devx_general"},
  };
  if (const auto found = names.find(kind); found != names.end()) return found->second;
  return (kind & 0xFFFFU) == kDevxObject ? "devx_other" : "other";
}

std::optional<FailureNames> name_failure(std::uint32_t call, std::uint32_t error,
                                         std::uint32_t check) {
  const auto* const verb = std::ranges::find_if(
      kVerbs, [&](const Verb& one) { return std::ranges::count(one.calls, call) > 0; });
  const auto code = static_cast<int>(std::min<std::uint32_t>(error, 4095));
  // A 0 only pads a row.
  if (call == 0 || verb == kVerbs.end() || is_probe_or_retry(*verb, code)) return std::nullopt;
  return FailureNames{verb->name, errno_name(code), cause_of(code, check), verb->role};
}

}  // namespace rdma
