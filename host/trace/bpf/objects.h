// Counts the objects that are created, and lists those that live with their call sites. Both lists
// are keyed by the kernel's address of an object.
#pragma once

#include <rdma/ib_user_ioctl_cmds.h>

#include "host/trace/bpf/sites.h"

// Newer than some of the headers that this is built with, or a driver's own.
enum { OBJECT_DMABUF = 18, MLX5_DEVX_OBJ = 0x1001, MLX5_CMD_FD = 0x1004, MLX5_EVENT_FD = 0x1005 };

MAP(creations, HASH, struct trace_count_key, struct trace_creations, TRACE_MAX_COUNTS, 0);
// Of the objects that nldev lists, those born since the exporter last emptied this map.
MAP(births, HASH, __u64, struct trace_object, TRACE_MAX_BIRTHS, BPF_F_NO_PREALLOC);
MAP(untracked, HASH, __u64, struct trace_object, TRACE_MAX_UNTRACKED, BPF_F_NO_PREALLOC);
// An MR waits here until the next is born, so one that is freed at once never enters `births`. If
// it is freed on another CPU it enters all the same, which is harmless, as its id is not used
// again.
MAP(newest_mr, PERCPU_ARRAY, __u32, struct trace_newest, 1, 0);
// When a thread's latest creation began. An array costs a fraction of task storage. If two threads
// share a slot at the same moment, one registration is not timed.
#define BEGINNINGS 16384
struct beginning {
  __u64 thread;
  __u64 time;
};
MAP(beginnings, ARRAY, __u32, struct beginning, BEGINNINGS, 0);

INLINE struct beginning* beginning_of(__u32 thread) {
  __u32 slot = thread % BEGINNINGS;

  return bpf_map_lookup_elem(&beginnings, &slot);
}

INLINE void note_beginning(void) {
  __u32 thread = bpf_get_current_pid_tgid();
  struct beginning* began = beginning_of(thread);

  if (began) *began = (struct beginning){thread, bpf_ktime_get_ns()};
}

INLINE void time_registration(struct trace_creations* count, struct task_struct* task) {
  struct beginning* began = beginning_of(task->pid);
  __u64 nanoseconds;
  int bucket = 0;

  if (!began || began->thread != (__u32)task->pid) return;
  nanoseconds = bpf_ktime_get_ns() - began->time;
  began->thread = 0;
  for (__u64 end = TRACE_FIRST_BUCKET; bucket < TRACE_BUCKETS - 1 && nanoseconds > end; end *= 4) {
    ++bucket;
  }
  __sync_fetch_and_add(&count->nanoseconds, nanoseconds);
  __sync_fetch_and_add(&count->buckets[bucket], 1);
}

static const struct trace_creations no_creations;

INLINE struct trace_object describe_object(struct task_struct* task, __u32 device, __u32 kind,
                                           __u32 id) {
  return (struct trace_object){.started = task->group_leader->start_boottime,
                               .pid = task->tgid,
                               .device = device,
                               .kind = kind,
                               .id = id};
}

INLINE void count_creation(struct task_struct* task, const struct trace_object* object) {
  struct trace_count_key key = {.device = object->device, .what = object->kind};
  struct trace_creations* count;

  name_caller(&key, task);
  count = count_in(&creations, &key, &no_creations);
  if (count) __sync_fetch_and_add(&count->count, 1);
  if (count && object->kind == UVERBS_OBJECT_MR) time_registration(count, task);
}

INLINE void list_object(void* list, __u64 address, const struct trace_object* object) {
  if (bpf_map_update_elem(list, &address, object, BPF_ANY)) count_loss();
}

INLINE struct trace_newest* newest_on_this_cpu(void) {
  __u32 first = 0;

  return bpf_map_lookup_elem(&newest_mr, &first);
}

INLINE void list_mr(__u64 address, const struct trace_object* object) {
  struct trace_newest* newest = newest_on_this_cpu();

  if (!newest) return;
  if (newest->address) list_object(&births, newest->address, &newest->object);
  *newest = (struct trace_newest){address, *object};
}

// Null for a type that nldev does not list.
INLINE struct rdma_restrack_entry* entry_of(__u32 type, void* object) {
  if (type == UVERBS_OBJECT_MR) return object + bpf_core_field_offset(struct ib_mr, res);
  if (type == UVERBS_OBJECT_QP) return object + bpf_core_field_offset(struct ib_qp, res);
  if (type == UVERBS_OBJECT_CQ) return object + bpf_core_field_offset(struct ib_cq, res);
  if (type == UVERBS_OBJECT_PD) return object + bpf_core_field_offset(struct ib_pd, res);
  if (type == UVERBS_OBJECT_SRQ && bpf_core_field_exists(struct ib_srq, res)) {
    return object + bpf_core_field_offset(struct ib_srq, res);
  }
  return 0;
}

// 0 for a mere file descriptor, and for a type of a driver that is not decoded.
INLINE __u32 untracked_kind(__u32 type, struct ib_device* device, struct devx_obj* devx) {
  if (type < 1U << UVERBS_ID_NS_SHIFT) {
    bool is_file = type == UVERBS_OBJECT_COMP_CHANNEL || type == UVERBS_OBJECT_ASYNC_EVENT ||
                   type == OBJECT_DMABUF;
    return is_file ? 0 : type;
  }
  if (device->ops.driver_id != RDMA_DRIVER_MLX5 || type == MLX5_CMD_FD || type == MLX5_EVENT_FD) {
    return 0;
  }
  if (type != MLX5_DEVX_OBJ || !bpf_core_field_exists(devx->obj_id)) return type;
  return (__u32)(BPF_CORE_READ(devx, obj_id) >> 32) << 16 | type;
}

SEC("fentry/rdma_alloc_commit_uobject")
int BPF_PROG(commit, struct ib_uobject* handle) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct ib_device* device = handle->context->device;
  // Some kernels' BTF leaves this pointer without a type, so it cannot be followed directly.
  const struct uverbs_api_object* type = handle->uapi_object;
  struct trace_object object = describe_object(task, device->index, BPF_CORE_READ(type, id), 0);
  struct rdma_restrack_entry* entry = entry_of(object.kind, handle->object);

  if (!entry) object.kind = untracked_kind(object.kind, device, handle->object);
  if (!object.kind || object.pid == globals.own_pid) return 0;
  count_creation(task, &object);
  object.id = entry ? BPF_CORE_READ(entry, id) : __sync_fetch_and_add(&globals.serial, 1);
  // An entry that was never added has the id 0, as has the first of a table.
  if (entry && object.id == 0 && !BPF_CORE_READ(entry, valid)) return 0;
  object.site = site_of(task, &object);
  if (object.kind == UVERBS_OBJECT_MR) {
    list_mr((__u64)handle, &object);
  } else if (entry) {
    list_object(&births, (__u64)handle, &object);
  } else {
    list_object(&untracked, (__u64)handle, &object);
  }
  return 0;
}

// The handle may have been freed, so only its address is used.
SEC("fexit/uverbs_destroy_uobject")
int BPF_PROG(destroy, void* handle, int reason, void* attributes, int error) {
  struct trace_newest* newest = newest_on_this_cpu();
  __u64 address = (__u64)handle;

  if (error || !newest) return 0;
  if (newest->address == address) {
    newest->address = 0;
  } else {
    bpf_map_delete_elem(&births, &address);
  }
  // Whatever was found above may be a stale MR, whose address has gone to another object since.
  if (bpf_map_lookup_elem(&untracked, &address)) bpf_map_delete_elem(&untracked, &address);
  return 0;
}
