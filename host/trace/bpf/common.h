// What the programs on failures and those on objects share.
#pragma once

#include <linux/bpf.h>
// These need the header above.
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "host/trace/bpf/kernel.h"
#include "host/trace/records.h"

#define MAP(name, map_type, key_type, value_type, entries, flags) \
  struct {                                                        \
    __uint(type, BPF_MAP_TYPE_##map_type);                        \
    __uint(max_entries, entries);                                 \
    __uint(map_flags, flags);                                     \
    __type(key, key_type);                                        \
    __type(value, value_type);                                    \
  } name SEC(".maps")

#define INLINE static __always_inline

struct trace_globals globals;

// Constant once loaded, so the verifier lets a typed pointer be followed at such an offset.
const volatile __u32 offsets[TRACE_OFFSETS] SEC(".rodata.offsets");

#define MEMBER(base, offset) ((void*)(base) + offsets[offset])
// For a pointer whose type the verifier knows. It is cheaper than READ.
#define LOAD(type, base, offset) (*(type*)MEMBER(base, offset))
#define READ(type, base, offset)                        \
  ({                                                    \
    const void* place = MEMBER(base, offset);           \
    type value;                                         \
    bpf_probe_read_kernel(&value, sizeof value, place); \
    value;                                              \
  })

// Each member says which thread the state after it belongs to. An array costs a fraction of task
// storage. If two threads use a slot at one moment, one call lacks its time or its cause.
#define THREAD_SLOTS 16384
#define SEVERAL_THREADS 0xFFFFFFFF
struct thread_state {
  __u32 with_open_failures;
  __u32 creating;
  __u64 creation_began;
  __u32 with_note;
  struct trace_note note;
};
MAP(threads, ARRAY, __u32, struct thread_state, THREAD_SLOTS, 0);

MAP(places, HASH, __u64, struct trace_place, TRACE_MAX_PLACES, 0);
MAP(blank_place, ARRAY, __u32, struct trace_place, 1, 0);

INLINE bool is_error(__u64 pointer) { return pointer >= (__u64)-4095; }

INLINE struct thread_state* state_of(__u32 thread) {
  __u32 slot = thread % THREAD_SLOTS;

  return bpf_map_lookup_elem(&threads, &slot);
}

INLINE void count_loss(void) { __sync_fetch_and_add(&globals.lost, 1); }

// Null where the kernel is built without that controller.
#define CSS_OF(set, id)                                                  \
  (bpf_core_enum_value_exists(enum cgroup_subsys_id, id)                 \
       ? *(set->subsys + bpf_core_enum_value(enum cgroup_subsys_id, id)) \
       : 0)

INLINE __u64 serial_of(struct cgroup_subsys_state* css) { return css ? css->serial_nr : 0; }

// The kernel never reuses these serial numbers.
INLINE __u64 place_of(struct task_struct* task) {
  struct css_set* set = task->cgroups;
  __u64 place = trace_mix(1, set->dfl_cgrp->self.serial_nr);

  place = trace_mix(place, serial_of(CSS_OF(set, memory_cgrp_id)));
  place = trace_mix(place, serial_of(CSS_OF(set, freezer_cgrp_id)));
  return trace_mix(place, serial_of(CSS_OF(set, rdma_cgrp_id)));
}

INLINE void copy_path(struct trace_place* place, int hierarchy, struct cgroup* cgroup) {
  if (hierarchy != TRACE_UNIFIED && BPF_CORE_READ(cgroup, root, hierarchy_id) == 0) return;
  place->levels[hierarchy] = BPF_CORE_READ(cgroup, level);
  for (int at = 0; at < TRACE_CGROUP_LEVELS && cgroup; ++at) {
    bpf_probe_read_kernel_str(place->names[hierarchy][at], TRACE_CGROUP_NAME_BYTES,
                              BPF_CORE_READ(cgroup, kn, name));
    cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
  }
}

INLINE void copy_path_of(struct trace_place* place, int hierarchy,
                         struct cgroup_subsys_state* css) {
  if (css) copy_path(place, hierarchy, css->cgroup);
}

// The paths are copied here, since the task and its cgroups may be gone by the next scrape.
static __noinline void describe_place(__u64 id) {
  struct css_set* set = ((struct task_struct*)bpf_get_current_task_btf())->cgroups;
  __u32 first = 0;
  struct trace_place* place = bpf_map_lookup_elem(&blank_place, &first);

  if (!place || bpf_map_lookup_elem(&places, &id)) return;
  bpf_map_update_elem(&places, &id, place, BPF_NOEXIST);
  place = bpf_map_lookup_elem(&places, &id);
  if (!place) return count_loss();
  copy_path(place, TRACE_UNIFIED, set->dfl_cgrp);
  copy_path_of(place, TRACE_MEMORY, CSS_OF(set, memory_cgrp_id));
  copy_path_of(place, TRACE_FREEZER, CSS_OF(set, freezer_cgrp_id));
  copy_path_of(place, TRACE_RDMA, CSS_OF(set, rdma_cgrp_id));
}

INLINE void name_caller(struct trace_count_key* key, struct task_struct* task) {
  const __u64* comm = (const __u64*)task->group_leader->comm;

  key->place = place_of(task);
  ((__u64*)key->comm)[0] = comm[0];
  ((__u64*)key->comm)[1] = comm[1];
}

// Finds or adds a count. Null if the map is full.
INLINE void* count_in(void* map, const struct trace_count_key* key, const void* blank) {
  void* count = bpf_map_lookup_elem(map, key);

  if (count) return count;
  describe_place(key->place);
  bpf_map_update_elem(map, key, blank, BPF_NOEXIST);
  count = bpf_map_lookup_elem(map, key);
  if (!count) count_loss();
  return count;
}
