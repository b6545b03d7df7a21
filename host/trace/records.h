// The maps' keys and values, which the eBPF programs and the exporter share. This is C.
#pragma once

#include <linux/types.h>

// NOLINTBEGIN(modernize-avoid-c-arrays)

enum {
  TRACE_MAX_BIRTHS = 65536,
  TRACE_MAX_UNTRACKED = 131072,
  TRACE_MAX_COUNTS = 4096,
  TRACE_MAX_PLACES = 512,
  TRACE_MAX_PATHS = 16384,
  TRACE_RING_BYTES = 2 << 20,

  TRACE_COMM_BYTES = 16,
  TRACE_CGROUP_LEVELS = 12,
  TRACE_CGROUP_NAME_BYTES = 128,
  TRACE_STACK_BYTES = 16384,
  TRACE_REGISTERS = 32,
  TRACE_FRAMES = 8,
  TRACE_LAYOUTS = 8,
  // The first bucket ends at this many nanoseconds, and each further one at four times as many.
  TRACE_FIRST_BUCKET = 4000,
  TRACE_BUCKETS = 12,
  TRACE_NO_DEVICE = -1,
};

struct trace_globals {
  __u64 lost;
  __u64 serial;
  __u64 open_notes;  // spares a call that succeeds the search for its note
  __u32 own_pid;
  __u32 page_bytes;
};

// The cgroups that tell a task's workload. On cgroup v2 only the first has a path.
enum { TRACE_UNIFIED, TRACE_MEMORY, TRACE_FREEZER, TRACE_RDMA, TRACE_HIERARCHIES };
struct trace_place {
  __u32 levels[TRACE_HIERARCHIES];
  char names[TRACE_HIERARCHIES][TRACE_CGROUP_LEVELS][TRACE_CGROUP_NAME_BYTES];  // innermost first
};

// Who did what on which device.
struct trace_count_key {
  __u64 place;
  char comm[TRACE_COMM_BYTES];
  __u32 device;
  __u32 what;   // a kind of object, or a call
  __u32 error;  // 0 for creations
  __u32 check;
};

// A kind is a uverbs object type in its low half, and a DEVX object's opcode in its high half.
enum { TRACE_KIND_CONTEXT = 0xFFF, TRACE_KIND_CM_ID = 0xFFE };

struct trace_creations {
  __u64 count;
  __u64 nanoseconds;
  __u64 buckets[TRACE_BUCKETS];
};

// A call is a uverbs object type in its high half and a method in its low half, or one of these
// and a command.
enum { TRACE_CALL_WRITE = 0xFFF, TRACE_CALL_CM = 0xFFE };

// Which of the kernel's checks refused a call.
enum {
  TRACE_CHECK_NONE,
  TRACE_CHECK_PIN,
  TRACE_CHECK_DMABUF,
  TRACE_CHECK_CGROUP,
  TRACE_CHECK_MEMLOCK
};

struct trace_note {
  __u64 asked;  // bytes
  __u64 used;
  __u64 limit;
  __u32 check;
  __u32 level;  // of the cgroup whose limit was met; 0 if it was not found
};

struct trace_failures {
  __u64 count;
  __u64 time;  // the rest describes the last one
  struct trace_note note;
  __u32 pid;
  __u32 uid;
};

struct trace_object {
  __u64 site;     // or the id of the sample that will tell it; 0 if there is neither
  __u64 started;  // the process, in nanoseconds since boot
  __u32 pid;
  __u32 device;
  __u32 kind;
  __u32 id;
};

struct trace_newest {
  __u64 address;  // 0 if there is none
  struct trace_object object;
};

// Calls that agree in this very likely come by the same path, or by one of a few.
struct trace_depth {
  __u64 process;
  __u64 stack_pointer;
  __u64 kind;
};

// Where on the stack the return addresses of each known path are, in words counted from 1. A 0
// ends a row.
struct trace_layouts {
  __u16 slots[TRACE_LAYOUTS][TRACE_FRAMES];
};

struct trace_sample {
  __u64 id;
  struct trace_depth depth;
  __u64 program_counter;
  __u64 registers[TRACE_REGISTERS];  // by their DWARF numbers
  __u32 pid;
  __u32 stack_bytes;
  __u64 stack[TRACE_STACK_BYTES / 8];
};

// NOLINTEND(modernize-avoid-c-arrays)

static inline __u64 trace_mix(__u64 hash, __u64 word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
  return hash ^ (hash >> 29U);
}

// A path is this, mixed with each of its return addresses.
static inline __u64 trace_path_seed(const struct trace_depth* depth) {
  return trace_mix(trace_mix(trace_mix(1, depth->process), depth->stack_pointer), depth->kind);
}
