// Counts failed calls of libibverbs and librdmacm. A check that refuses leaves a note for its
// thread, which the end of the system call picks up.
#pragma once

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "host/trace/bpf/common.h"

#define EPERM 1
#define EAGAIN 11
#define ENOMEM 12
#define RLIMIT_MEMLOCK 8
#define CM_GET_EVENT 12

MAP(notes, HASH, __u64, struct trace_note, 1024, 0);
MAP(failures, HASH, struct trace_count_key, struct trace_failures, TRACE_MAX_COUNTS, 0);

INLINE void leave_note(const struct trace_note* note) {
  __u64 thread = bpf_get_current_pid_tgid();

  if (bpf_map_update_elem(&notes, &thread, note, BPF_NOEXIST) == 0) {
    __sync_fetch_and_add(&globals.open_notes, 1);
  } else {
    bpf_map_update_elem(&notes, &thread, note, BPF_EXIST);
  }
}

INLINE void take_note(struct trace_note* note) {
  __u64 thread = bpf_get_current_pid_tgid();
  struct trace_note* left = bpf_map_lookup_elem(&notes, &thread);

  if (!left) return;
  *note = *left;
  bpf_map_delete_elem(&notes, &thread);
  __sync_fetch_and_add(&globals.open_notes, -1);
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

  if ((error == -EPERM && note.limit == 0) ||
      (error == -ENOMEM && note.used + whole_pages > note.limit)) {
    note.check = TRACE_CHECK_MEMLOCK;
  }
  leave_note(&note);
  return 0;
}

SEC("fexit/ib_umem_get")
int BPF_PROG(pin, void* device, __u64 address, __u64 bytes, int access, void* umem) {
  return is_error((__u64)umem) ? note_pin(address, bytes, (long)umem) : 0;
}

// These have had several signatures, so the result is not read by its position.
#define ON_PIN(name, function)                                        \
  SEC("fexit/" function)                                              \
  int BPF_PROG(name, void* device, __u64 address, __u64 bytes) {      \
    __u64 umem = 0;                                                   \
    bpf_get_func_ret(ctx, &umem);                                     \
    return is_error(umem) ? note_pin(address, bytes, (long)umem) : 0; \
  }
ON_PIN(pin_va, "__ib_umem_get_va")
ON_PIN(pin_peer, "ib_umem_get_peer")

#define ON_DMABUF(name, function)                           \
  SEC("fexit/" function)                                    \
  int BPF_PROG(name, void* device) {                        \
    struct trace_note note = {.check = TRACE_CHECK_DMABUF}; \
    __u64 umem = 0;                                         \
    bpf_get_func_ret(ctx, &umem);                           \
    if (is_error(umem)) leave_note(&note);                  \
    return 0;                                               \
  }
ON_DMABUF(dmabuf, "ib_umem_dmabuf_get")
ON_DMABUF(dmabuf_pinned, "ib_umem_dmabuf_get_pinned")
ON_DMABUF(dmabuf_direct, "ib_umem_dmabuf_get_pinned_with_dma_device")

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
INLINE void note_cgroup(struct ib_device* device, __u32 resource_index) {
  struct css_set* set = ((struct task_struct*)bpf_get_current_task_btf())->cgroups;
  struct cgroup_subsys_state* css = CSS_OF(set, rdma_cgrp_id);
  void* charged = (void*)device + bpf_core_field_offset(struct ib_device, cg_device);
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

INLINE void count_failure(__u32 device, __u32 call, long result, const struct trace_note* note) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct trace_count_key key = {
      .device = device, .what = call, .error = -result, .check = note->check};
  struct trace_failures blank = {};
  struct trace_failures* count;

  if (task->tgid == globals.own_pid) return;
  name_caller(&key, task);
  count = count_in(&failures, &key, &blank);
  if (!count) return;
  count->time = bpf_ktime_get_ns();
  count->note = *note;
  count->pid = task->tgid;
  count->uid = bpf_get_current_uid_gid();
  __sync_fetch_and_add(&count->count, 1);
}

INLINE __u32 device_of_file(struct file* file) {
  struct ib_uverbs_file* uverbs = BPF_CORE_READ(file, private_data);
  struct ib_device* device = BPF_CORE_READ(uverbs, device, ib_dev);

  return device ? BPF_CORE_READ(device, index) : TRACE_NO_DEVICE;
}

// libibverbs wraps the older write commands in an ioctl where it can.
INLINE __u32 call_of_ioctl(const char* argument) {
  struct ib_uverbs_ioctl_hdr header;

  if (bpf_probe_read_user(&header, sizeof header, argument)) return -1;
  if (header.object_id == UVERBS_OBJECT_DEVICE && header.method_id == UVERBS_METHOD_INVOKE_WRITE) {
    for (int at = 0; at < 8 && at < header.num_attrs; ++at) {
      struct ib_uverbs_attr attribute;

      bpf_probe_read_user(&attribute, sizeof attribute,
                          argument + sizeof header + at * sizeof attribute);
      if (attribute.attr_id == UVERBS_ATTR_WRITE_CMD) {
        return TRACE_CALL_WRITE << 16 | (attribute.data & 0xFF);
      }
    }
  }
  // Each driver numbers its own objects and methods, and only mlx5's are decoded.
  if ((header.object_id | header.method_id) & UVERBS_ID_NS_MASK &&
      header.driver_id != RDMA_DRIVER_MLX5) {
    return -1;
  }
  return (__u32)header.object_id << 16 | header.method_id;
}

INLINE __u32 command_in(const char* buffer) {
  __u32 command = -1;

  bpf_probe_read_user(&command, sizeof command, buffer);
  return command & 0xFF;
}

SEC("fexit/ib_uverbs_ioctl")
int BPF_PROG(verbs_ioctl, struct file* file, unsigned request, const char* argument, long result) {
  struct trace_note note = {};

  if (globals.open_notes) take_note(&note);
  if (result < 0) count_failure(device_of_file(file), call_of_ioctl(argument), result, &note);
  return 0;
}

SEC("fexit/ib_uverbs_write")
int BPF_PROG(verbs_write, struct file* file, const char* buffer, long size, void* at, long result) {
  struct trace_note note = {};

  if (globals.open_notes) take_note(&note);
  if (result >= 0) return 0;
  count_failure(device_of_file(file), TRACE_CALL_WRITE << 16 | command_in(buffer), result, &note);
  return 0;
}

SEC("fexit/ucma_write")
int BPF_PROG(cm_write, struct file* file, const char* buffer, long size, void* at, long result) {
  struct trace_note note = {};

  // Programs poll for events in a tight loop.
  if (result >= 0 || (result == -EAGAIN && command_in(buffer) == CM_GET_EVENT)) return 0;
  count_failure(TRACE_NO_DEVICE, TRACE_CALL_CM << 16 | command_in(buffer), result, &note);
  return 0;
}
