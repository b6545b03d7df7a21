// Whom each QP is connected to, and the events by which connections fail. None of this is on the
// data path.
#pragma once

#include "host/trace/bpf/common.h"

// These numbers are the same in the user's ABI.
enum { QP_ADDRESS_IN_MASK = 1 << 7, ADDRESS_HAS_GRH = 1 };
enum { EVENT_QP_ACCESS_ERR = 3, EVENT_PATH_MIG_ERR = 7, EVENT_DEVICE_FATAL = 8 };
enum { EVENT_LID_CHANGE = 11, EVENT_GID_CHANGE = 18 };
enum { CM_DISCONNECTED = 10, CM_FAILURES = 1 << 1 | 1 << 3 | 7 << 6 | 1 << 11 };
enum { SOCKADDR_BYTES = 128, MLX5_INIT2RTR_QP = 0x503 };

// Those that have been connected since the exporter last emptied this map.
MAP(peers, HASH, struct trace_qp, struct trace_peer, TRACE_MAX_UNTRACKED, BPF_F_NO_PREALLOC);
MAP(incidents, HASH, struct trace_incident_key, struct trace_incident, TRACE_MAX_COUNTS, 0);
// A cm_id's events come in a kernel worker, often after its process has gone.
MAP(cm_owners, LRU_HASH, __u64, struct trace_actor, TRACE_MAX_PATHS, 0);

struct verbs_event {
  void* device;
  void* object;  // or a port's number
  __u32 event;
};

INLINE void note_peer(void* device, __u32 number, struct trace_peer* peer) {
  struct trace_qp qp = {READ(__u32, device, TRACE_DEVICE_INDEX), number};

  peer->pid = bpf_get_current_pid_tgid() >> 32;
  if (bpf_map_update_elem(&peers, &qp, peer, BPF_ANY)) count_loss();
}

SEC("fexit/ib_modify_qp_with_udata")
int BPF_PROG(qp_changed, void* qp, void* change, int mask, void* user_data, int error) {
  struct trace_peer peer = {};
  void* address;

  if (error || !(mask & QP_ADDRESS_IN_MASK)) return 0;
  // From here on, the verifier is to treat it as a number.
  bpf_probe_read_kernel(&address, sizeof address, &ctx[1]);
  address = MEMBER(address, TRACE_CHANGE_ADDRESS);
  if (READ(__u8, address, TRACE_ADDRESS_FLAGS) & ADDRESS_HAS_GRH) {
    bpf_probe_read_kernel(peer.gid, sizeof peer.gid, MEMBER(address, TRACE_ADDRESS_GID));
    peer.gid_index = READ(__u8, address, TRACE_ADDRESS_GID_INDEX);
  } else {
    peer.lid = READ(__u16, address, TRACE_ADDRESS_LID);
  }
  note_peer(READ(void*, qp, TRACE_QP_DEVICE), READ(__u32, qp, TRACE_QP_NUMBER), &peer);
  return 0;
}

// The start of mlx5's command INIT2RTR_QP, up to the end of the peer's GID. It is big-endian.
struct devx_change {
  __u8 opcode[2];
  __u8 before_number[7];
  __u8 number[3];
  __u8 before_path[36];
  __u8 before_lid[6];
  __u8 lid[2];
  __u8 timeout;
  __u8 gid_index;
  __u8 before_gid[6];
  __u8 gid[16];
};

static __noinline void note_devx_peer(void* device, const char* command) {
  struct devx_change change;
  struct trace_peer peer = {};

  if (bpf_probe_read_user(&change, sizeof change, command) ||
      (change.opcode[0] << 8 | change.opcode[1]) != MLX5_INIT2RTR_QP) {
    return;
  }
  __builtin_memcpy(peer.gid, change.gid, sizeof peer.gid);
  peer.lid = change.lid[0] << 8 | change.lid[1];
  peer.gid_index = change.gid_index;
  note_peer(device, change.number[0] << 16 | change.number[1] << 8 | change.number[2], &peer);
}

INLINE void note_cm_owner(__u64 address) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct trace_count_key caller;
  struct trace_actor owner = {.pid = task->tgid};

  name_caller(&caller, task);
  owner.place = caller.place;
  __builtin_memcpy(owner.comm, caller.comm, sizeof owner.comm);
  describe_place(owner.place);
  bpf_map_update_elem(&cm_owners, &address, &owner, BPF_ANY);
}

INLINE void name_owner_of(void* entry, struct trace_actor* actor) {
  struct task_struct* task = READ(void*, entry, TRACE_ENTRY_TASK);

  if (task) {
    actor->pid = BPF_CORE_READ(task, tgid);
    BPF_CORE_READ_STR_INTO(&actor->comm, task, group_leader, comm);
  } else {
    bpf_probe_read_kernel_str(actor->comm, sizeof actor->comm,
                              READ(void*, entry, TRACE_ENTRY_MODULE));
  }
}

INLINE void count_incident(struct trace_incident_key* key, void* device, const void* local) {
  struct trace_incident first = {.first_time = bpf_ktime_get_ns()};
  struct trace_incident* count;

  key->device = device ? READ(__u32, device, TRACE_DEVICE_INDEX) : TRACE_NO_DEVICE;
  bpf_probe_read_kernel(&first.local, sizeof first.local, local);
  bpf_map_update_elem(&incidents, key, &first, BPF_NOEXIST);
  count = bpf_map_lookup_elem(&incidents, key);
  if (!count) return count_loss();
  count->last_time = first.first_time;
  __sync_fetch_and_add(&count->count, 1);
}

// A disconnection has a status only if the peer did not answer it.
SEC("raw_tp/cm_event_handler")
int BPF_PROG(cm_event, void* id, void* report) {
  struct trace_incident_key key = {.source = TRACE_OF_RDMA_CM};
  void* addresses = MEMBER(id, TRACE_CM_ID_ROUTE);
  __u64 address = (__u64)id;
  struct trace_actor* owner;
  __s32 event[2] = {};

  bpf_probe_read_kernel(event, sizeof event, report);
  if (event[0] == CM_DISCONNECTED ? !event[1] : !(CM_FAILURES >> (event[0] & 31) & 1)) return 0;
  key.event = event[0];
  key.status = event[1];
  bpf_probe_read_kernel(&key.peer, sizeof key.peer, addresses + SOCKADDR_BYTES);
  name_owner_of(MEMBER(id, TRACE_CM_ID_ENTRY), &key.actor);
  owner = bpf_map_lookup_elem(&cm_owners, &address);
  if (owner && owner->pid == key.actor.pid) key.actor = *owner;
  count_incident(&key, READ(void*, id, TRACE_CM_ID_DEVICE), addresses);
  return 0;
}

INLINE bool read_verbs_event(struct verbs_event* event, struct trace_incident_key* key,
                             void* report) {
  if (bpf_probe_read_kernel(event, sizeof *event, report)) return false;
  key->source = TRACE_OF_VERBS;
  key->event = event->event;
  return true;
}

SEC("fentry/ib_uverbs_qp_event_handler")
int BPF_PROG(qp_event, void* report) {
  struct trace_incident_key key = {};
  struct verbs_event event;

  if (!read_verbs_event(&event, &key, report)) return 0;
  if (event.event > EVENT_QP_ACCESS_ERR && event.event != EVENT_PATH_MIG_ERR) return 0;
  key.number = READ(__u32, event.object, TRACE_QP_NUMBER);
  name_owner_of(MEMBER(event.object, TRACE_QP_ENTRY), &key.actor);
  count_incident(&key, event.device, 0);
  return 0;
}

SEC("fentry/ib_uverbs_cq_event_handler")
int BPF_PROG(cq_event, void* report) {
  struct trace_incident_key key = {};
  struct verbs_event event;

  if (!read_verbs_event(&event, &key, report)) return 0;
  name_owner_of(MEMBER(event.object, TRACE_CQ_ENTRY), &key.actor);
  count_incident(&key, event.device, 0);
  return 0;
}

SEC("fentry/ib_dispatch_event_clients")
int BPF_PROG(port_event, void* report) {
  struct trace_incident_key key = {};
  struct verbs_event event;

  if (!read_verbs_event(&event, &key, report)) return 0;
  if (event.event != EVENT_GID_CHANGE &&
      (event.event < EVENT_DEVICE_FATAL || event.event > EVENT_LID_CHANGE))
    return 0;
  if (event.event != EVENT_DEVICE_FATAL) key.number = (__u32)(__u64)event.object;
  count_incident(&key, event.device, 0);
  return 0;
}
