// Follows what a thread does after a failed call. Libraries probe with calls that they expect to
// fail, and then go on. A failure stays open until its thread does, and the exporter judges those
// that are still open when the process has ended or ten seconds have passed.
#pragma once

#include <rdma/ib_user_verbs.h>

#include "host/trace/bpf/common.h"

#define ANY_CREATION 0xFFFFFFFF
#define WRITTEN(command) (TRACE_CALL_WRITE << 16 | (command))
#define MODIFY_QP WRITTEN(IB_USER_VERBS_CMD_MODIFY_QP)
// The verifier of Linux 6.1 refuses some of the ways in which clang lays out a loop.
#define EACH_OPEN_FAILURE(at) _Pragma("unroll") for (int at = 0; at < TRACE_OPEN_FAILURES; ++at)

MAP(suspects, HASH, __u64, struct trace_suspect, TRACE_MAX_SUSPECTS, BPF_F_NO_PREALLOC);
MAP(blank_suspect, ARRAY, __u32, struct trace_suspect, 1, 0);

INLINE __u64 process_of(struct task_struct* task) {
  return trace_mix(task->group_leader->start_boottime, task->tgid);
}

INLINE bool has_open_failures(const struct thread_state* state, __u32 thread) {
  return state->with_open_failures == thread || state->with_open_failures == SEVERAL_THREADS;
}

INLINE struct trace_suspect* add_suspect(struct task_struct* task) {
  __u64 process = process_of(task);
  __u32 first = 0;
  void* blank = bpf_map_lookup_elem(&blank_suspect, &first);

  if (blank) bpf_map_update_elem(&suspects, &process, blank, BPF_NOEXIST);
  return bpf_map_lookup_elem(&suspects, &process);
}

// Takes the entry of the same failure, or else a free one, or else the oldest.
static __noinline struct trace_open_failure* open_failure(struct thread_state* state,
                                                          const struct trace_count_key* key) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct trace_suspect* suspect = add_suspect(task);
  struct trace_open_failure* chosen = 0;
  __u32 thread = task->pid;
  __u64 oldest = -1;

  if (!suspect) return count_loss(), (void*)0;
  state->with_open_failures =
      state->with_open_failures && state->with_open_failures != thread ? SEVERAL_THREADS : thread;
  EACH_OPEN_FAILURE(at) {
    struct trace_open_failure* one = &suspect->failures[at];
    __u64 time = one->thread ? one->last.time : 0;

    if (one->thread == thread && one->key.what == key->what && one->key.error == key->error &&
        one->key.check == key->check && one->key.device == key->device) {
      if (one->is_passed) one->first_time = bpf_ktime_get_ns();
      one->is_passed = false;
      return one;
    }
    if (time < oldest) chosen = one, oldest = time;
  }
  if (!chosen) return 0;
  chosen->key = *key;
  chosen->first_time = chosen->last.time = bpf_ktime_get_ns();
  chosen->is_passed = false;
  chosen->thread = thread;
  return chosen;
}

// A thread has gone on when it creates an object, or a call succeeds that had failed. Only the
// latter shows that it has got past a limit, or has reached a peer.
static __noinline void note_progress(struct thread_state* state, __u32 call) {
  struct task_struct* task = bpf_get_current_task_btf();
  __u64 process = process_of(task);
  struct trace_suspect* suspect = bpf_map_lookup_elem(&suspects, &process);
  __u32 thread = task->pid;
  bool has_gone_on = call == ANY_CREATION;
  bool has_more = false;

  if (!suspect) {
    if (state->with_open_failures == thread) state->with_open_failures = 0;
    return;
  }
  EACH_OPEN_FAILURE(at) {
    has_gone_on |= suspect->failures[at].thread == thread && suspect->failures[at].key.what == call;
  }
  EACH_OPEN_FAILURE(at) {
    struct trace_open_failure* one = &suspect->failures[at];

    if (one->thread != thread) continue;
    if (one->is_at_limit || (one->key.check == TRACE_CHECK_NETWORK && one->key.what == MODIFY_QP)) {
      one->is_passed |= one->key.what == call;
      has_more |= !one->is_passed;
    } else if (has_gone_on) {
      one->thread = 0;
    } else {
      has_more = true;
    }
  }
  if (!has_more && state->with_open_failures == thread) state->with_open_failures = 0;
}

SEC("raw_tp/sched_process_exit")
int BPF_PROG(thread_ended) {
  struct task_struct* task = bpf_get_current_task_btf();
  __u32 thread = task->pid;
  struct thread_state* state = state_of(thread);
  struct trace_suspect* suspect;
  __u64 process;
  bool matters = false;

  if (state && state->with_note == thread) state->with_note = 0;
  if (state && state->with_open_failures == thread) state->with_open_failures = 0;
  if (task->signal->live.counter != 0) return 0;
  process = process_of(task);
  suspect = bpf_map_lookup_elem(&suspects, &process);
  if (!suspect) return 0;
  EACH_OPEN_FAILURE(at) {
    const struct trace_open_failure* one = &suspect->failures[at];

    matters |= one->thread && ((one->is_at_limit && !one->is_passed) || task->exit_code);
  }
  suspect->wait_status = task->exit_code;
  suspect->end_time = bpf_ktime_get_ns();
  if (!matters) bpf_map_delete_elem(&suspects, &process);
  return 0;
}
