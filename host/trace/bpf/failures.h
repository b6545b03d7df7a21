// Counts failed calls of libibverbs and librdmacm.
#pragma once

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "host/trace/bpf/causes.h"
#include "host/trace/bpf/connections.h"
#include "host/trace/bpf/objects.h"
#include "host/trace/bpf/suspects.h"

#define CM_GET_EVENT 12
#define NO_CALL 0
#define HEADER_BYTES 8
#define QP_STATE_RTR 2
#define QP_STATE_RTS 3
#define DEVX_CHANGE 0x1002
#define DEVX_CHANGE_COMMAND 0x1001

MAP(failures, HASH, struct trace_count_key, struct trace_failures, TRACE_MAX_COUNTS, 0);

static const struct trace_failures no_failures;

// A system call that has just returned.
struct call {
  long result;
  void* device;  // null for librdmacm, and once the device has gone
  const char* attributes;
  const char* body;
  __u32 attribute_count;
  __u32 body_bytes;
  __u32 id;
  bool is_extended;
};

INLINE bool read_attribute(const struct call* call, __u32 at, struct ib_uverbs_attr* attribute) {
  return at < call->attribute_count &&
         !bpf_probe_read_user(attribute, sizeof *attribute,
                              call->attributes + at * sizeof *attribute);
}

// Gives the attribute's pointer, or for a short one the place of its bytes.
static __noinline const char* find_attribute(const struct call* call, __u16 id, __u32* bytes) {
  struct ib_uverbs_attr attribute;

  for (__u32 at = 0; at < TRACE_ATTRIBUTES && read_attribute(call, at, &attribute); ++at) {
    if (attribute.attr_id != id) continue;
    *bytes = attribute.len;
    if (attribute.len > sizeof attribute.data) return (const char*)attribute.data;
    return call->attributes + (at + 1) * sizeof attribute - sizeof attribute.data;
  }
  return 0;
}

INLINE void read_command(struct call* call, __u32 family, const char* word) {
  __u32 command;

  if (bpf_probe_read_user(&command, sizeof command, word)) command = -1;
  call->id = family << 16 | (command & 0xFF);
  call->is_extended = command & IB_USER_VERBS_CMD_FLAG_EXTENDED;
}

// libibverbs wraps the older write commands in an ioctl where it can.
INLINE void read_ioctl(struct call* call, const char* argument) {
  struct ib_uverbs_ioctl_hdr header;

  if (bpf_probe_read_user(&header, sizeof header, argument)) return;
  // Each driver numbers its own objects and methods, and only mlx5's are decoded.
  if ((header.object_id | header.method_id) & UVERBS_ID_NS_MASK &&
      header.driver_id != RDMA_DRIVER_MLX5) {
    return;
  }
  call->attributes = argument + sizeof header;
  call->attribute_count = header.num_attrs;
  call->id = (__u32)header.object_id << 16 | header.method_id;
  if (call->id == (UVERBS_OBJECT_DEVICE << 16 | UVERBS_METHOD_INVOKE_WRITE)) {
    read_command(call, TRACE_CALL_WRITE,
                 find_attribute(call, UVERBS_ATTR_WRITE_CMD, &call->body_bytes));
    call->body = find_attribute(call, UVERBS_ATTR_CORE_IN, &call->body_bytes);
  } else if (call->id == (UVERBS_OBJECT_QP << 16 | UVERBS_METHOD_QP_CREATE)) {
    call->body = find_attribute(call, UVERBS_ATTR_CREATE_QP_CAP, &call->body_bytes);
  }
}

INLINE void read_write(struct call* call, __u32 family, const char* buffer, long size) {
  long header;

  read_command(call, family, buffer);
  header = HEADER_BYTES + (call->is_extended ? sizeof(struct ib_uverbs_ex_cmd_hdr) : 0);
  call->body = buffer + header;
  call->body_bytes = size > header ? size - header : 0;
}

static __noinline void describe_call(struct trace_call* last, const struct call* call,
                                     const struct trace_note* note) {
  __u64 bytes = call->body_bytes;
  struct ib_uverbs_attr attribute;

  __builtin_memset(last->device, 0, sizeof last->device);
  __builtin_memset(&last->request, 0, sizeof last->request);
  last->time = bpf_ktime_get_ns();
  last->note = *note;
  last->pid = bpf_get_current_pid_tgid() >> 32;
  last->uid = bpf_get_current_uid_gid();
  if (call->device) {
    bpf_probe_read_kernel_str(last->device, sizeof last->device,
                              MEMBER(call->device, TRACE_DEVICE_NAME));
  }
  last->request.is_extended = call->is_extended;
  if (bytes > TRACE_BODY_BYTES) bytes = TRACE_BODY_BYTES;
  bpf_probe_read_user(last->request.body, bytes, call->body);
  for (__u32 at = 0; at < TRACE_ATTRIBUTES && read_attribute(call, at, &attribute); ++at) {
    __u64 id = attribute.attr_id;

    if (id < TRACE_ATTRIBUTES) last->request.attributes[id] = attribute.data;
  }
}

// UCX asks for device memory until none is left, and does without.
INLINE bool is_at_limit(const struct trace_count_key* key) {
  return key->check == TRACE_CHECK_MEMLOCK || key->check == TRACE_CHECK_CGROUP ||
         (key->check == TRACE_CHECK_FIRMWARE_LIMIT && key->what >> 16 != UVERBS_OBJECT_DM);
}

INLINE void count_failure(struct thread_state* state, const struct call* call, bool has_note) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct trace_count_key key = {
      .device = TRACE_NO_DEVICE, .what = call->id, .error = -call->result};
  struct trace_note note = {};
  struct trace_failures* count;
  struct trace_open_failure* open;

  // Each ibv_open_device sends a query that is too short, to learn which interface there is.
  if (task->tgid == globals.own_pid || trace_is_probe_or_retry(key.error) || call->id == NO_CALL ||
      call->id == WRITTEN(IB_USER_VERBS_CMD_QUERY_DEVICE)) {
    return;
  }
  if (has_note && explains(&state->note, key.error)) note = state->note;
  if (call->device) key.device = READ(__u32, call->device, TRACE_DEVICE_INDEX);
  key.check = note.check;
  name_caller(&key, task);
  count = count_in(&failures, &key, &no_failures);
  if (!count) return;
  open = open_failure(state, &key);
  describe_call(open ? &open->last : &count->last, call, &note);
  if (open) {
    open->is_at_limit = is_at_limit(&key);
    count->last = open->last;
  }
  __sync_fetch_and_add(&count->count, 1);
}

// A program also changes QPs to give up on them, or to try again.
INLINE bool shows_progress(const struct call* call) {
  __u8 state = 0;

  if (call->id != MODIFY_QP) return true;
  bpf_probe_read_user(&state, sizeof state,
                      call->body + __builtin_offsetof(struct ib_uverbs_modify_qp, qp_state));
  return state == QP_STATE_RTR || state == QP_STATE_RTS;
}

// Null after the usual call, which has succeeded in a thread that has no open failure.
INLINE struct thread_state* needs_a_look(long result, bool* has_note) {
  __u32 thread = bpf_get_current_pid_tgid();
  struct thread_state* state = state_of(thread);

  if (!state) return 0;
  *has_note = state->with_note == thread;
  if (*has_note) state->with_note = 0;
  return result < 0 || *has_note || has_open_failures(state, thread) ? state : 0;
}

INLINE void end_call(struct thread_state* state, const struct call* call, bool has_note) {
  if (call->result < 0) {
    count_failure(state, call, has_note);
  } else if (has_open_failures(state, bpf_get_current_pid_tgid()) && shows_progress(call)) {
    note_progress(state, call->id);
  }
}

INLINE void* device_of_file(struct file* file) {
  void* uverbs = READ(void*, BPF_CORE_READ(file, private_data), TRACE_FILE_UVERBS);

  return READ(void*, uverbs, TRACE_UVERBS_DEVICE);
}

// A program on mlx5_ib's own handler would keep that module loaded, and with it the devices.
SEC("fexit/ib_uverbs_ioctl")
int BPF_PROG(devx_changed, struct file* file, unsigned request, const char* argument, long result) {
  struct ib_uverbs_ioctl_hdr header;

  if (!result && !bpf_probe_read_user(&header, sizeof header, argument) &&
      header.driver_id == RDMA_DRIVER_MLX5 && header.object_id == MLX5_DEVX_OBJ &&
      header.method_id == DEVX_CHANGE) {
    struct call call = {.attributes = argument + sizeof header,
                        .attribute_count = header.num_attrs};

    note_devx_peer(device_of_file(file),
                   find_attribute(&call, DEVX_CHANGE_COMMAND, &call.body_bytes));
  }
  return 0;
}

SEC("fexit/ib_uverbs_ioctl")
int BPF_PROG(verbs_ioctl, struct file* file, unsigned request, const char* argument, long result) {
  bool has_note;
  struct thread_state* state = needs_a_look(result, &has_note);

  if (state) {
    struct call call = {result, device_of_file(file)};

    read_ioctl(&call, argument);
    end_call(state, &call, has_note);
  }
  return 0;
}

SEC("fexit/ib_uverbs_write")
int BPF_PROG(verbs_write, struct file* file, const char* buffer, long size, void* at, long result) {
  bool has_note;
  struct thread_state* state = needs_a_look(result, &has_note);

  if (state) {
    struct call call = {result, device_of_file(file)};

    read_write(&call, TRACE_CALL_WRITE, buffer, size);
    end_call(state, &call, has_note);
  }
  return 0;
}

SEC("fexit/ucma_write")
int BPF_PROG(cm_write, struct file* file, const char* buffer, long size, void* at, long result) {
  bool has_note;
  struct thread_state* state = needs_a_look(result, &has_note);

  if (state) {
    struct call call = {result};

    read_write(&call, TRACE_CALL_CM, buffer, size);
    // Programs poll for events in a tight loop.
    if (call.id != (TRACE_CALL_CM << 16 | CM_GET_EVENT)) end_call(state, &call, has_note);
  }
  return 0;
}
