// Contexts and cm_ids, which are no uverbs objects. One attach point would serve both, at
// rdma_restrack_add, but it would slow every registration, and a kernel worker adds most cm_ids.
#pragma once

#include "host/trace/bpf/connections.h"
#include "host/trace/bpf/objects.h"

// The sites of cm_ids that are not bound to a device yet, and so have no id.
MAP(unbound, LRU_HASH, __u64, __u64, TRACE_MAX_PATHS, 0);

INLINE __u32 index_of(void* device) { return READ(__u32, device, TRACE_DEVICE_INDEX); }

SEC("fexit/ib_init_ucontext")
int BPF_PROG(context_opened, void* bundle, int error) {
  struct task_struct* task = bpf_get_current_task_btf();
  void* file = READ(void*, bundle, TRACE_BUNDLE_FILE);
  void* context = READ(void*, file, TRACE_FILE_CONTEXT);
  struct trace_object object = describe_object(
      task, index_of(READ(void*, context, TRACE_CONTEXT_DEVICE)), TRACE_KIND_CONTEXT,
      READ(__u32, MEMBER(context, TRACE_CONTEXT_ENTRY), TRACE_ENTRY_ID));

  if (error || object.pid == globals.own_pid) return 0;
  count_creation(task, &object);
  object.site = site_of(task, &object);
  list_object(&births, (__u64)file, &object);
  return 0;
}

SEC("fentry/uverbs_destroy_ufile_hw")
int BPF_PROG(context_closed, void* file) {
  __u64 address = (__u64)file;

  bpf_map_delete_elem(&births, &address);
  return 0;
}

INLINE void note_unbound(__u64 address) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct trace_object object = describe_object(task, 0, TRACE_KIND_CM_ID, 0);
  __u64 site = site_of(task, &object);

  bpf_map_update_elem(&unbound, &address, &site, BPF_ANY);
  note_cm_owner(address);
}

// A cm_id counts as created at the first call that finds it bound.
INLINE void note_if_bound(void* id) {
  struct task_struct* task = bpf_get_current_task_btf();
  __u64 address = (__u64)id;
  __u64* site = bpf_map_lookup_elem(&unbound, &address);
  void* entry = MEMBER(id, TRACE_CM_ID_ENTRY);  // rdma_cm_id is the start of rdma_id_private
  struct trace_object object;

  if (!site || !READ(bool, entry, TRACE_ENTRY_VALID)) return;
  object = describe_object(task, index_of(READ(void*, id, TRACE_CM_ID_DEVICE)), TRACE_KIND_CM_ID,
                           READ(__u32, entry, TRACE_ENTRY_ID));
  object.site = *site;
  bpf_map_delete_elem(&unbound, &address);
  count_creation(task, &object);
  list_object(&births, address, &object);
}

SEC("fexit/rdma_create_user_id")
int BPF_PROG(cm_created, void* handler, void* context, int space, int type, void* id) {
  if (!is_error((__u64)id)) note_unbound((__u64)id);
  return 0;
}

#define AFTER_CM_CALL(name, function) \
  SEC("fexit/" function)              \
  int BPF_PROG(name, void* id) {      \
    note_if_bound(id);                \
    return 0;                         \
  }
AFTER_CM_CALL(cm_bound, "rdma_bind_addr")
AFTER_CM_CALL(cm_resolving, "rdma_resolve_addr")
AFTER_CM_CALL(cm_routing, "rdma_resolve_route")

// The kernel makes the cm_id of an incoming connection, so its site is where it is accepted.
SEC("fentry/rdma_accept_ece")
int BPF_PROG(cm_accepted, void* id) {
  note_unbound((__u64)id);
  note_if_bound(id);
  return 0;
}

SEC("fentry/rdma_destroy_id")
int BPF_PROG(cm_destroyed, void* id) {
  __u64 address = (__u64)id;

  bpf_map_delete_elem(&unbound, &address);
  bpf_map_delete_elem(&cm_owners, &address);
  bpf_map_delete_elem(&births, &address);
  return 0;
}
