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

enum class Purpose {
  // The driver refuses a size or a count beyond its limits with EINVAL.
  creates_queue,
  creates,
  changes,
  connects,
};

struct Verb {
  const char* name;
  Purpose purpose;
  std::array<std::uint32_t, 3> calls;
};

constexpr std::uint32_t written(std::uint32_t command) { return call(TRACE_CALL_WRITE, command); }
constexpr std::uint32_t of_cm(std::uint32_t command) { return call(TRACE_CALL_CM, command); }

// Queries are left out, since libraries try them to see what exists. So are rdma_disconnect and
// rdma_notify, which fail whenever the peer was faster.
constexpr auto kVerbs = std::to_array<Verb>({
    {"open_device", Purpose::creates, {written(0), call(0, 3)}},
    {"alloc_pd", Purpose::creates_queue, {written(3)}},
    {"dealloc_pd", Purpose::changes, {written(4), call(1, 0)}},
    {"create_ah", Purpose::creates, {written(5)}},
    {"destroy_ah", Purpose::changes, {written(8), call(6, 0)}},
    {"reg_mr", Purpose::creates, {written(9), call(7, 5)}},
    {"reg_dm_mr", Purpose::creates, {call(7, 0)}},
    {"reg_dmabuf_mr", Purpose::creates, {call(7, 4)}},
    {"rereg_mr", Purpose::creates, {written(11)}},
    {"dereg_mr", Purpose::changes, {written(13), call(7, 1)}},
    {"alloc_mw", Purpose::creates_queue, {written(14)}},
    {"dealloc_mw", Purpose::changes, {written(16), call(8, 0)}},
    {"create_comp_channel", Purpose::changes, {written(17)}},
    {"create_cq", Purpose::creates_queue, {written(18), call(3, 0)}},
    {"resize_cq", Purpose::creates_queue, {written(19)}},
    {"destroy_cq", Purpose::changes, {written(20), call(3, 1)}},
    {"create_qp", Purpose::creates_queue, {written(24), call(4, 0)}},
    {"modify_qp", Purpose::changes, {written(26)}},
    {"destroy_qp", Purpose::changes, {written(27), call(4, 1)}},
    {"attach_mcast", Purpose::creates, {written(30)}},
    {"detach_mcast", Purpose::changes, {written(31)}},
    {"create_srq", Purpose::creates_queue, {written(32), written(39), call(5, 0)}},
    {"modify_srq", Purpose::changes, {written(33)}},
    {"destroy_srq", Purpose::changes, {written(35), call(5, 1)}},
    {"open_xrcd", Purpose::creates, {written(37)}},
    {"close_xrcd", Purpose::changes, {written(38), call(10, 0)}},
    {"open_qp", Purpose::changes, {written(40)}},
    {"create_flow", Purpose::creates, {written(50)}},
    {"destroy_flow", Purpose::changes, {written(51), call(9, 0)}},
    {"create_wq", Purpose::creates_queue, {written(52), call(12, 0)}},
    {"modify_wq", Purpose::changes, {written(53)}},
    {"destroy_wq", Purpose::changes, {written(54), call(12, 1)}},
    {"create_rwq_ind_table", Purpose::creates, {written(55)}},
    {"destroy_rwq_ind_table", Purpose::changes, {written(56), call(11, 0)}},
    {"modify_cq", Purpose::changes, {written(57)}},
    {"alloc_dm", Purpose::creates, {call(14, 0)}},
    {"free_dm", Purpose::changes, {call(14, 1)}},
    {"create_counters", Purpose::creates, {call(15, 0)}},
    {"destroy_counters", Purpose::changes, {call(15, 1)}},
    {"mlx5dv_create_flow", Purpose::creates, {call(9, 0x1000)}},
    {"mlx5dv_devx_obj_create", Purpose::creates, {call(kDevxObject, 0x1000)}},
    {"mlx5dv_devx_obj_destroy", Purpose::changes, {call(kDevxObject, 0x1001)}},
    {"mlx5dv_devx_obj_modify", Purpose::changes, {call(kDevxObject, 0x1002)}},
    {"mlx5dv_devx_umem_reg", Purpose::creates, {call(0x1002, 0x1000)}},
    {"mlx5dv_devx_umem_dereg", Purpose::changes, {call(0x1002, 0x1001)}},
    {"mlx5dv_devx_alloc_uar", Purpose::creates, {call(0x1008, 0x1000)}},
    {"rdma_create_id", Purpose::connects, {of_cm(0)}},
    {"rdma_destroy_id", Purpose::connects, {of_cm(1)}},
    {"rdma_bind_addr", Purpose::connects, {of_cm(2), of_cm(20)}},
    {"rdma_resolve_addr", Purpose::connects, {of_cm(3), of_cm(21)}},
    {"rdma_resolve_route", Purpose::connects, {of_cm(4)}},
    {"rdma_connect", Purpose::connects, {of_cm(6)}},
    {"rdma_listen", Purpose::connects, {of_cm(7)}},
    {"rdma_accept", Purpose::connects, {of_cm(8)}},
    {"rdma_reject", Purpose::connects, {of_cm(9)}},
    {"rdma_join_multicast", Purpose::connects, {of_cm(16), of_cm(22)}},
    {"rdma_leave_multicast", Purpose::connects, {of_cm(17)}},
    {"rdma_migrate_id", Purpose::connects, {of_cm(18)}},
});

bool is_probe_or_retry(const Verb& verb, int error) {
  constexpr int kFirstKernelOnlyError = 512;  // the kernel restarts such a call
  // UCX and NCCL test for dmabuf by registering the descriptor -1.
  if (error == EBADF) return std::string_view(verb.name) == "reg_dmabuf_mr";
  return error == EOPNOTSUPP || error == EPROTONOSUPPORT || error == ENOTTY || error == ENOSYS ||
         error == EINTR || error >= kFirstKernelOnlyError;
}

const char* cause_of(const Verb& verb, int error, std::uint32_t check) {
  if (check == TRACE_CHECK_MEMLOCK) return "memlock";
  if (check == TRACE_CHECK_CGROUP) return "cgroup";
  // Below the memlock limit, ENOMEM means that the kernel itself lacks memory.
  if (check != TRACE_CHECK_NONE) return error == ENOMEM ? "other" : "address";
  if (verb.purpose == Purpose::connects) return "other";
  if (error == EIO || error == EREMOTEIO || error == ETIMEDOUT) return "device";
  if (verb.purpose == Purpose::changes) return "other";
  const bool is_lack = error == ENOMEM || error == EAGAIN || error == ENOSPC || error == EBUSY;
  return is_lack || (error == EINVAL && verb.purpose == Purpose::creates_queue) ? "device"
                                                                                : "other";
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
  return FailureNames{verb->name, errno_name(code), cause_of(*verb, code, check)};
}

}  // namespace rdma
