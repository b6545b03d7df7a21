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
// When a thread's latest creation began.
MAP(began, TASK_STORAGE, int, __u64, 0, BPF_F_NO_PREALLOC);

INLINE void note_beginning(void) {
  __u64* time =
      bpf_task_storage_get(&began, bpf_get_current_task_btf(), 0, BPF_LOCAL_STORAGE_GET_F_CREATE);

  if (time) *time = bpf_ktime_get_ns();
}

INLINE void time_registration(struct trace_creations* count, struct task_struct* task) {
  __u64* time = bpf_task_storage_get(&began, task, 0, 0);
  __u64 nanoseconds;
  int bucket = 0;

  if (!time || !*time) return;
  nanoseconds = bpf_ktime_get_ns() - *time;
  *time = 0;
  for (__u64 end = TRACE_FIRST_BUCKET; bucket < TRACE_BUCKETS - 1 && nanoseconds > end; end *= 4) {
    ++bucket;
  }
  __sync_fetch_and_add(&count->nanoseconds, nanoseconds);
  __sync_fetch_and_add(&count->buckets[bucket], 1);
}

static const struct trace_creations no_creations;

// `list` is null for an object that no list can show.
INLINE void add_object(void* list, __u64 address, __u32 device, __u32 kind, __u32 id) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct trace_count_key key = {.device = device, .what = kind};
  struct trace_object object = {.started = task->group_leader->start_boottime,
                                .pid = task->tgid,
                                .device = device,
                                .kind = kind,
                                .id = id};
  struct trace_creations* count;

  if (object.pid == globals.own_pid) return;
  name_caller(&key, task);
  count = count_in(&creations, &key, &no_creations);
  if (count) __sync_fetch_and_add(&count->count, 1);
  if (count && kind == UVERBS_OBJECT_MR) time_registration(count, task);
  if (!list) return;
  object.site = site_of(task, &object);
  if (bpf_map_update_elem(list, &address, &object, BPF_ANY)) count_loss();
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
  if (BPF_CORE_READ(device, ops.driver_id) != RDMA_DRIVER_MLX5 || type == MLX5_CMD_FD ||
      type == MLX5_EVENT_FD) {
    return 0;
  }
  if (type != MLX5_DEVX_OBJ || !bpf_core_field_exists(devx->obj_id)) return type;
  return (__u32)(BPF_CORE_READ(devx, obj_id) >> 32) << 16 | type;
}

SEC("fentry/rdma_alloc_commit_uobject")
int BPF_PROG(commit, struct ib_uobject* handle) {
  // Some kernels' BTF leaves these two pointers without a type, so they cannot be followed
  // directly.
  const struct uverbs_api_object* type = handle->uapi_object;
  struct ib_ucontext* context = handle->context;
  struct ib_device* device = BPF_CORE_READ(context, device);
  __u32 kind = BPF_CORE_READ(type, id);
  struct rdma_restrack_entry* entry = entry_of(kind, handle->object);
  __u32 id;
  void* list;

  if (entry) {
    id = BPF_CORE_READ(entry, id);
    // An entry that was never added has the id 0, as has the first of a table.
    list = id != 0 || BPF_CORE_READ(entry, valid) ? &births : 0;
  } else {
    kind = untracked_kind(kind, device, handle->object);
    if (!kind) return 0;
    id = __sync_fetch_and_add(&globals.serial, 1);
    list = &untracked;
  }
  add_object(list, (__u64)handle, BPF_CORE_READ(device, index), kind, id);
  return 0;
}

// The handle may have been freed, so only its address is used.
SEC("fexit/uverbs_destroy_uobject")
int BPF_PROG(destroy, void* handle, int reason, void* attributes, int error) {
  __u64 address = (__u64)handle;

  if (!error && bpf_map_delete_elem(&births, &address)) bpf_map_delete_elem(&untracked, &address);
  return 0;
}

INLINE bool is_context(struct rdma_restrack_entry* entry) {
  return entry->type == bpf_core_enum_value(enum rdma_restrack_type, RDMA_RESTRACK_CTX);
}

INLINE bool is_cm_id(struct rdma_restrack_entry* entry) {
  return entry->type == bpf_core_enum_value(enum rdma_restrack_type, RDMA_RESTRACK_CM_ID);
}

// Contexts and cm_ids are no uverbs objects.
SEC("fexit/rdma_restrack_add")
int BPF_PROG(track, struct rdma_restrack_entry* entry) {
  __u64 address = (__u64)entry;
  struct ib_device* device;

  if ((!is_context(entry) && !is_cm_id(entry)) || !entry->user || !entry->valid) return 0;
  // A kernel worker adds the cm_id of an incoming connection.
  if (!((struct task_struct*)bpf_get_current_task_btf())->mm) return 0;
  // From here on, the verifier is to treat it as a number.
  bpf_probe_read_kernel(&address, sizeof address, &address);
  if (is_context(entry)) {
    struct ib_ucontext* context = (void*)address - bpf_core_field_offset(struct ib_ucontext, res);

    device = BPF_CORE_READ(context, device);
  } else if (bpf_core_field_exists(struct rdma_id_private, res)) {
    struct rdma_id_private* cm =
        (void*)address - bpf_core_field_offset(struct rdma_id_private, res);

    device = BPF_CORE_READ(cm, id.device);
  } else {
    return 0;
  }
  add_object(&births, address, BPF_CORE_READ(device, index),
             is_context(entry) ? TRACE_KIND_CONTEXT : TRACE_KIND_CM_ID, entry->id);
  return 0;
}

SEC("fentry/rdma_restrack_del")
int BPF_PROG(untrack, struct rdma_restrack_entry* entry) {
  __u64 address = (__u64)entry;

  if (is_context(entry) || is_cm_id(entry)) bpf_map_delete_elem(&births, &address);
  return 0;
}
