// Whatever refuses a call leaves a note for its thread, which the end of the system call picks up.
#pragma once

#include "host/trace/bpf/common.h"

#define EPERM 1
#define EAGAIN 11
#define ENOMEM 12
#define EREMOTEIO 121
#define RLIMIT_MEMLOCK 8
#define CAP_IPC_LOCK 14
#define MLX5_STATUS_LIMIT 0x8
#define MLX5_STATUS_NO_RESOURCES 0xF

INLINE void leave_note(const struct trace_note* note) {
  __u32 thread = bpf_get_current_pid_tgid();
  struct thread_state* state = state_of(thread);

  if (!state) return;
  state->with_note = thread;
  state->note = *note;
}

// The capability counts only in the host's user namespace.
INLINE bool is_exempt_from_memlock(struct task_struct* task) {
  const struct cred* cred = BPF_CORE_READ(task, cred);
  __u32 lowest = 0;

  bpf_core_read(&lowest, sizeof lowest, &cred->cap_effective);
  return lowest >> CAP_IPC_LOCK & 1 && BPF_CORE_READ(cred, user_ns, level) == 0;
}

// The kernel gives ENOMEM both at the memlock limit and when it lacks memory itself.
static __noinline int note_pin(__u64 address, __u64 bytes, long error) {
  struct task_struct* task = bpf_get_current_task_btf();
  __u64 page_bytes = globals.page_bytes;
  struct trace_note note = {.asked = bytes,
                            .used = task->mm->pinned_vm.counter * page_bytes,
                            .limit = task->signal->rlim[RLIMIT_MEMLOCK].rlim_cur,
                            .check = TRACE_CHECK_PIN};
  __u64 whole_pages = (address % page_bytes + bytes + page_bytes - 1) / page_bytes * page_bytes;
  bool is_over = (error == -EPERM && note.limit == 0) ||
                 (error == -ENOMEM && note.used + whole_pages > note.limit);

  if (is_over && !is_exempt_from_memlock(task)) note.check = TRACE_CHECK_MEMLOCK;
  leave_note(&note);
  return 0;
}

SEC("fexit/ib_umem_get")
int BPF_PROG(pin, void* device, __u64 address, __u64 bytes, int access, void* umem) {
  return is_error((__u64)umem) ? note_pin(address, bytes, (long)umem) : 0;
}

// bpf_get_func_ret would do this, but Linux 5.15 lacks it.
#define ON_PIN(name, function, result)                                \
  SEC("fexit/" function)                                              \
  int BPF_PROG(name, void* device, __u64 address, __u64 bytes) {      \
    __u64 umem = READ(__u64, ctx, result);                            \
    return is_error(umem) ? note_pin(address, bytes, (long)umem) : 0; \
  }
ON_PIN(pin_va, "__ib_umem_get_va", TRACE_PIN_VA_RESULT)
ON_PIN(pin_peer, "ib_umem_get_peer", TRACE_PIN_PEER_RESULT)

#define ON_DMABUF(name, function, result)                      \
  SEC("fexit/" function)                                       \
  int BPF_PROG(name, void* device) {                           \
    struct trace_note note = {.check = TRACE_CHECK_DMABUF};    \
    if (is_error(READ(__u64, ctx, result))) leave_note(&note); \
    return 0;                                                  \
  }
ON_DMABUF(dmabuf, "ib_umem_dmabuf_get", TRACE_DMABUF_RESULT)
ON_DMABUF(dmabuf_pinned, "ib_umem_dmabuf_get_pinned", TRACE_DMABUF_PINNED_RESULT)
ON_DMABUF(dmabuf_direct, "ib_umem_dmabuf_get_pinned_with_dma_device", TRACE_DMABUF_DIRECT_RESULT)

// Null if the cgroup has neither a limit nor a charge on the device.
INLINE struct rdmacg_resource_pool* pool_of(struct rdma_cgroup* cgroup, void* device) {
  struct list_head* head = (void*)cgroup + bpf_core_field_offset(struct rdma_cgroup, rpools);
  struct list_head* node = BPF_CORE_READ(head, next);

  for (int step = 0; step < 64 && node != head; ++step, node = BPF_CORE_READ(node, next)) {
    struct rdmacg_resource_pool* pool =
        (void*)node - bpf_core_field_offset(struct rdmacg_resource_pool, cg_node);
    if (BPF_CORE_READ(pool, device) == device) return pool;
  }
  return 0;
}

// Finds the innermost cgroup that is at its limit.
INLINE void note_cgroup(void* device, __u32 resource_index) {
  struct css_set* set = ((struct task_struct*)bpf_get_current_task_btf())->cgroups;
  struct cgroup_subsys_state* css = CSS_OF(set, rdma_cgrp_id);
  void* charged = MEMBER(device, TRACE_DEVICE_CGROUP);
  struct trace_note note = {.check = TRACE_CHECK_CGROUP};

  // From here on, the verifier is to treat it as a number.
  bpf_probe_read_kernel(&css, sizeof css, &css);
  for (int step = 0; step < TRACE_CGROUP_LEVELS && css; ++step, css = BPF_CORE_READ(css, parent)) {
    void* pool = pool_of((struct rdma_cgroup*)css, charged);
    struct rdmacg_resource* resource =
        pool + bpf_core_field_offset(struct rdmacg_resource_pool, resources) +
        resource_index * bpf_core_type_size(struct rdmacg_resource);

    if (!pool || BPF_CORE_READ(resource, usage) < BPF_CORE_READ(resource, max)) continue;
    note.used = BPF_CORE_READ(resource, usage);
    note.limit = BPF_CORE_READ(resource, max);
    note.level = BPF_CORE_READ(css, cgroup, level);
    break;
  }
  leave_note(&note);
}

// RoCE finds the route and the peer's MAC address here, before the adapter is asked.
SEC("fexit/rdma_addr_find_l2_eth_by_grh")
int BPF_PROG(resolve, void* own_gid, void* peer_gid, void* mac, void* gid, void* hops, int error) {
  struct trace_note note = {.check = TRACE_CHECK_NETWORK, .error = -error};

  if (!error) return 0;
  bpf_probe_read_kernel(note.peer, sizeof note.peer, peer_gid);
  note.gid_index = READ(__u16, gid, TRACE_GID_INDEX);
  leave_note(&note);
  return 0;
}

// It fires for a command that the firmware refuses, and not for one that times out.
SEC("raw_tp/mlx5_cmd")
int BPF_PROG(firmware, void* command, __u16 opcode, __u16 modifier, void* text, __u8 status,
             __u32 syndrome, int error) {
  bool is_limit = status == MLX5_STATUS_LIMIT || status == MLX5_STATUS_NO_RESOURCES;
  struct trace_note note = {.check = is_limit ? TRACE_CHECK_FIRMWARE_LIMIT : TRACE_CHECK_FIRMWARE,
                            .error = -error,
                            .syndrome = syndrome,
                            .opcode = opcode,
                            .status = status};

  leave_note(&note);
  return 0;
}

// The firmware also refuses commands that a call can do without, or that were sent before it.
// A DEVX call fails with EREMOTEIO whatever the status.
INLINE bool explains(const struct trace_note* note, __u32 error) {
  return !note->error || note->error == error || (note->status && error == EREMOTEIO);
}
