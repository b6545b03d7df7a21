// Tells by which path a program came to a call. Without frame pointers that takes the stack's
// bytes and an unwinder, which is too slow for every call. So the exporter unwinds a sample, and
// writes back where its return addresses lie. A known path then costs a few reads, and only a new
// one is sampled, however rare it is.
#pragma once

#include "host/trace/bpf/common.h"

// Bounds the samples of a path that the exporter has not learned yet, or cannot learn.
#define SAMPLES_AT_ONCE 4
#define SAMPLE_INTERVAL_NS 50000000
#define STACK_STEP_BYTES 512

MAP(layouts, LRU_HASH, struct trace_depth, struct trace_layouts, TRACE_MAX_PATHS, 0);
MAP(paths, LRU_HASH, __u64, __u64, TRACE_MAX_PATHS, 0);
MAP(sampled_until, LRU_HASH, struct trace_depth, __u64, 4096, 0);

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, TRACE_RING_BYTES);
} samples SEC(".maps");

INLINE __u64 known_site(const struct trace_depth* depth) {
  struct trace_layouts* known = bpf_map_lookup_elem(&layouts, depth);

  for (int layout = 0; known && layout < TRACE_LAYOUTS && known->slots[layout][0]; ++layout) {
    __u64 path = trace_path_seed(depth);
    __u64* site;

    for (int frame = 0; frame < TRACE_FRAMES && known->slots[layout][frame]; ++frame) {
      __u64 word;

      bpf_probe_read_user(&word, sizeof word,
                          (__u64*)depth->stack_pointer + known->slots[layout][frame] - 1);
      path = trace_mix(path, word);
    }
    site = bpf_map_lookup_elem(&paths, &path);
    if (site) return *site;
  }
  return 0;
}

INLINE bool may_sample(const struct trace_depth* depth) {
  __u64 now = bpf_ktime_get_ns();
  __u64* booked = bpf_map_lookup_elem(&sampled_until, depth);
  __u64 until = (booked && *booked > now ? *booked : now) + SAMPLE_INTERVAL_NS;

  if (until - now > SAMPLES_AT_ONCE * SAMPLE_INTERVAL_NS) return false;
  bpf_map_update_elem(&sampled_until, depth, &until, BPF_ANY);
  return true;
}

#ifdef __TARGET_ARCH_none
// The registers of this architecture are not described here.
INLINE __u64 site_of(struct task_struct* task, const struct trace_object* object) { return 0; }
#else
// Those that a function must preserve, since only they can locate a caller's frame.
INLINE void copy_registers(struct trace_sample* sample, struct pt_regs* user) {
  __builtin_memset(sample->registers, 0, sizeof sample->registers);
#ifdef __TARGET_ARCH_x86
  sample->program_counter = user->ip;
  sample->registers[3] = user->bx;
  sample->registers[6] = user->bp;
  sample->registers[7] = user->sp;
  sample->registers[12] = user->r12;
  sample->registers[13] = user->r13;
  sample->registers[14] = user->r14;
  sample->registers[15] = user->r15;
#else
  sample->program_counter = user->pc;
  bpf_core_read(sample->registers, 31 * sizeof(__u64), &user->regs);
  sample->registers[31] = user->sp;
#endif
}

INLINE __u64 take_sample(const struct trace_depth* depth, const struct trace_object* object,
                         struct pt_regs* user) {
  struct trace_sample* sample = bpf_ringbuf_reserve(&samples, sizeof *sample, 0);
  __u64 id;

  if (!sample) return __sync_fetch_and_add(&globals.dropped_samples, 1), 0;
  id = sample->id = trace_mix(depth->process, __sync_fetch_and_add(&globals.serial, 1));
  sample->depth = *depth;
  sample->pid = object->pid;
  sample->stack_bytes = 0;
  copy_registers(sample, user);
  // A read that passes the end of the stack fails whole.
  for (int at = 0; at < TRACE_STACK_BYTES; at += STACK_STEP_BYTES) {
    if (bpf_probe_read_user((char*)sample->stack + at, STACK_STEP_BYTES,
                            (char*)depth->stack_pointer + at)) {
      break;
    }
    sample->stack_bytes = at + STACK_STEP_BYTES;
  }
  bpf_ringbuf_submit(sample, 0);
  return id;
}

INLINE __u64 site_of(struct task_struct* task, const struct trace_object* object) {
  struct pt_regs* user = (struct pt_regs*)bpf_task_pt_regs(task);
  struct trace_depth depth = {
      trace_mix(trace_mix(object->started, object->pid), task->self_exec_id), user->sp,
      object->kind};
  __u64 site = known_site(&depth);

  return site || !globals.copies_stacks || !may_sample(&depth) ? site
                                                               : take_sample(&depth, object, user);
}
#endif
