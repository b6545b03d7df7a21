// Counts the objects that are created, and lists those that live with their call sites. Both lists
// are keyed by the kernel's address of an object.
#pragma once

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>

#include "host/trace/bpf/sites.h"
#include "host/trace/bpf/suspects.h"

// Newer than some of the headers that this is built with, or a driver's own.
enum { OBJECT_DMABUF = 18, MLX5_DEVX_OBJ = 0x1001, MLX5_CMD_FD = 0x1004, MLX5_EVENT_FD = 0x1005 };
enum { MLX5_CREATE_QP = 0x500 };

MAP(creations, HASH, struct trace_count_key, struct trace_creations, TRACE_MAX_COUNTS, 0);
// Of the objects that nldev lists, those born since the exporter last emptied this map.
MAP(births, HASH, __u64, struct trace_object, TRACE_MAX_BIRTHS, BPF_F_NO_PREALLOC);
MAP(untracked, HASH, __u64, struct trace_object, TRACE_MAX_UNTRACKED, BPF_F_NO_PREALLOC);
// An MR waits here until the next is born, so one that is freed at once never enters `births`. If
// it is freed on another CPU it enters all the same, which is harmless, as its id is not used
// again.
MAP(newest_mr, PERCPU_ARRAY, __u32, struct trace_newest, 1, 0);
// TRACE_DEVX_ID, which is here since mlx5_ib can be loaded after these programs.
MAP(devx_id_offset, ARRAY, __u32, __u32, 1, 0);

INLINE void note_beginning(void) {
  __u32 thread = bpf_get_current_pid_tgid();
  struct thread_state* state = state_of(thread);

  if (!state) return;
  state->creating = thread;
  state->creation_began = bpf_ktime_get_ns();
}

INLINE void time_registration(struct trace_creations* count, struct thread_state* state) {
  __u64 nanoseconds = bpf_ktime_get_ns() - state->creation_began;
  int bucket = 0;

  state->creating = 0;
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
  __u32 thread = task->pid;
  struct thread_state* state = state_of(thread);
  struct trace_creations* count;

  if (!state) return;
  if (has_open_failures(state, thread)) note_progress(state, ANY_CREATION);
  name_caller(&key, task);
  count = count_in(&creations, &key, &no_creations);
  if (!count) return;
  __sync_fetch_and_add(&count->count, 1);
  if (object->kind == UVERBS_OBJECT_MR && state->creating == thread)
    time_registration(count, state);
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
INLINE void* entry_of(__u32 type, void* object) {
  if (type == UVERBS_OBJECT_MR) return MEMBER(object, TRACE_MR_ENTRY);
  if (type == UVERBS_OBJECT_QP) return MEMBER(object, TRACE_QP_ENTRY);
  if (type == UVERBS_OBJECT_CQ) return MEMBER(object, TRACE_CQ_ENTRY);
  if (type == UVERBS_OBJECT_PD) return MEMBER(object, TRACE_PD_ENTRY);
  if (type == UVERBS_OBJECT_SRQ) return MEMBER(object, TRACE_SRQ_ENTRY);
  return 0;
}

// The firmware command that created it in the high half, and its number in the low half; or 0.
INLINE __u64 devx_id_of(void* devx) {
  __u32 first = 0;
  __u32* offset = bpf_map_lookup_elem(&devx_id_offset, &first);
  __u64 id = 0;

  if (offset && *offset) bpf_probe_read_kernel(&id, sizeof id, devx + *offset);
  return id;
}

// 0 for a mere file descriptor, and for a type of a driver that is not decoded.
INLINE __u32 untracked_kind(__u32 type, void* device, void* devx) {
  if (type < 1U << UVERBS_ID_NS_SHIFT) {
    bool is_file = type == UVERBS_OBJECT_COMP_CHANNEL || type == UVERBS_OBJECT_ASYNC_EVENT ||
                   type == OBJECT_DMABUF;
    return is_file ? 0 : type;
  }
  if (READ(__u32, MEMBER(device, TRACE_DEVICE_OPS), TRACE_OPS_DRIVER) != RDMA_DRIVER_MLX5 ||
      type == MLX5_CMD_FD || type == MLX5_EVENT_FD) {
    return 0;
  }
  return type == MLX5_DEVX_OBJ ? (__u32)(devx_id_of(devx) >> 32) << 16 | type : type;
}

SEC("fentry/rdma_alloc_commit_uobject")
int BPF_PROG(commit, void* handle) {
  struct task_struct* task = bpf_get_current_task_btf();
  void* device = LOAD(void*, LOAD(void*, handle, TRACE_HANDLE_CONTEXT), TRACE_CONTEXT_DEVICE);
  void* made = LOAD(void*, handle, TRACE_HANDLE_OBJECT);
  // Some kernels' BTF leaves this pointer without a type, so it cannot be followed directly.
  __u32 type = READ(__u32, LOAD(void*, handle, TRACE_HANDLE_TYPE), TRACE_TYPE_ID);
  struct trace_object object =
      describe_object(task, LOAD(__u32, device, TRACE_DEVICE_INDEX), type, 0);
  void* entry = entry_of(type, made);

  if (!entry) object.kind = untracked_kind(type, device, made);
  if (!object.kind || object.pid == globals.own_pid) return 0;
  count_creation(task, &object);
  object.id = entry ? READ(__u32, entry, TRACE_ENTRY_ID) : __sync_fetch_and_add(&globals.serial, 1);
  if (object.kind == (MLX5_CREATE_QP << 16 | MLX5_DEVX_OBJ)) object.id = devx_id_of(made);
  // An entry that was never added has the id 0, as has the first of a table.
  if (entry && object.id == 0 && !READ(bool, entry, TRACE_ENTRY_VALID)) return 0;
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
