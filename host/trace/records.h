// The maps' keys and values, which the eBPF programs and the exporter share. This is C.
#pragma once

#include <linux/types.h>

// NOLINTBEGIN(modernize-avoid-c-arrays)

enum {
  TRACE_MAX_BIRTHS = 65536,
  TRACE_MAX_UNTRACKED = 131072,
  TRACE_MAX_COUNTS = 4096,
  TRACE_MAX_SUSPECTS = 4096,
  TRACE_MAX_PLACES = 512,
  TRACE_MAX_PATHS = 16384,
  TRACE_RING_BYTES = 4 << 20,

  TRACE_COMM_BYTES = 16,
  TRACE_DEVICE_NAME_BYTES = 64,
  TRACE_ATTRIBUTES = 16,
  TRACE_BODY_BYTES = 176,
  TRACE_OPEN_FAILURES = 6,
  TRACE_CGROUP_LEVELS = 12,
  TRACE_CGROUP_NAME_BYTES = 128,
  TRACE_STACK_BYTES = 32768,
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
  __u64 dropped_samples;
  __u64 serial;
  __u32 own_pid;
  __u32 page_bytes;
  __u32 copies_stacks;
};

// Where the RDMA modules keep things. OFED's structures differ from those of the same names in the
// kernel's own BTF, which libbpf would use, so the exporter reads these from the modules' BTF.
enum trace_offset {
  TRACE_DEVICE_INDEX,
  TRACE_DEVICE_NAME,
  TRACE_DEVICE_CGROUP,
  TRACE_DEVICE_OPS,
  TRACE_OPS_DRIVER,
  TRACE_ENTRY_VALID,
  TRACE_ENTRY_ID,
  TRACE_CONTEXT_DEVICE,
  TRACE_CONTEXT_ENTRY,
  TRACE_PD_ENTRY,
  TRACE_CQ_ENTRY,
  TRACE_QP_ENTRY,
  TRACE_SRQ_ENTRY,
  TRACE_MR_ENTRY,
  TRACE_GID_INDEX,
  TRACE_UVERBS_DEVICE,
  TRACE_FILE_UVERBS,
  TRACE_FILE_CONTEXT,
  TRACE_BUNDLE_FILE,
  TRACE_TYPE_ID,
  TRACE_HANDLE_CONTEXT,
  TRACE_HANDLE_OBJECT,
  TRACE_HANDLE_TYPE,
  TRACE_CM_ID_DEVICE,
  TRACE_CM_ID_ENTRY,
  TRACE_DEVX_ID,
  TRACE_QP_DEVICE,
  TRACE_QP_NUMBER,
  TRACE_CHANGE_ADDRESS,
  TRACE_ADDRESS_GID,
  TRACE_ADDRESS_GID_INDEX,
  TRACE_ADDRESS_FLAGS,
  TRACE_ADDRESS_LID,
  TRACE_ENTRY_TASK,
  TRACE_ENTRY_MODULE,
  TRACE_CM_ID_ROUTE,
  // These functions have had several signatures. A result follows its function's arguments.
  TRACE_PIN_VA_RESULT,
  TRACE_PIN_PEER_RESULT,
  TRACE_DMABUF_RESULT,
  TRACE_DMABUF_PINNED_RESULT,
  TRACE_DMABUF_DIRECT_RESULT,
  TRACE_OFFSETS,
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

// What refused a call. Captures hold these numbers.
enum {
  TRACE_CHECK_NONE,
  TRACE_CHECK_PIN,
  TRACE_CHECK_DMABUF,
  TRACE_CHECK_CGROUP,
  TRACE_CHECK_MEMLOCK,
  TRACE_CHECK_NETWORK,
  TRACE_CHECK_FIRMWARE,
  TRACE_CHECK_FIRMWARE_LIMIT,
};

struct trace_note {
  __u64 asked;  // bytes
  __u64 used;
  __u64 limit;
  __u32 check;
  __u32 level;  // of the cgroup whose limit was met; 0 if it was not found
  __u32 error;
  __u32 syndrome;
  __u16 opcode;
  __u16 status;
  __u32 gid_index;
  __u8 peer[16];  // a GID
};

// What a program passed to the kernel. It has addresses, so it goes no further than arguments.cpp.
struct trace_request {
  __u64 attributes[TRACE_ATTRIBUTES];  // of an ioctl, by id
  __u8 body[TRACE_BODY_BYTES];         // a command without its header, or a QP's capacities
  __u64 is_extended;
};

struct trace_call {
  __u64 time;
  struct trace_note note;
  __u32 pid;
  __u32 uid;
  char device[TRACE_DEVICE_NAME_BYTES];  // the index means nothing once the device has gone
  struct trace_request request;
};

struct trace_failures {
  __u64 count;
  struct trace_call last;
};

// Like failures of one thread, after which it has not got on with its work.
struct trace_open_failure {
  struct trace_count_key key;
  __u32 thread;  // 0 if the entry is free
  __u16 is_at_limit;
  __u16 is_passed;  // the same call has succeeded since, which a program can still die of
  __u64 first_time;
  struct trace_call last;
};

// A process that has had a failed call.
struct trace_suspect {
  __u64 end_time;  // 0 while it runs
  __u64 wait_status;
  struct trace_open_failure failures[TRACE_OPEN_FAILURES];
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

struct trace_qp {
  __u32 device;
  __u32 number;
};

struct trace_peer {
  __u8 gid[16];  // all zeros where there is only a LID
  __u32 pid;
  __u16 lid;
  __u16 gid_index;
};

// The first bytes of a sockaddr_in, sockaddr_in6 or sockaddr_ib.
struct trace_address {
  __u8 bytes[24];
};

struct trace_actor {
  __u64 place;  // 0 if it is not known
  char comm[TRACE_COMM_BYTES];
  __u32 pid;  // 0 for a kernel module, whose name is in comm
  __u32 unused;
};

// Captures hold these numbers.
enum { TRACE_OF_RDMA_CM, TRACE_OF_VERBS };

// An event of rdma_cm, or an asynchronous one of verbs.
struct trace_incident_key {
  struct trace_actor actor;
  struct trace_address peer;
  __u32 device;
  __u16 source;
  __u16 event;
  __s32 status;
  __u32 number;  // of the QP or the port
};

struct trace_incident {
  __u64 count;
  __u64 first_time;
  __u64 last_time;
  struct trace_address local;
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

// By these errors libraries learn what the kernel supports, or the call is made again.
static inline int trace_is_probe_or_retry(long error) {
  enum { kEintr = 4, kEnotty = 25, kEnosys = 38, kEprotonosupport = 93, kEopnotsupp = 95 };
  enum { kFirstOfTheKernelsOwn = 512 };
  // NOLINTNEXTLINE(readability-implicit-bool-conversion): the probes compile this as C
  return error == kEintr || error == kEnotty || error == kEnosys || error == kEprotonosupport ||
         error == kEopnotsupp || error >= kFirstOfTheKernelsOwn;
}

// A path is this, mixed with each of its return addresses.
static inline __u64 trace_path_seed(const struct trace_depth* depth) {
  return trace_mix(trace_mix(trace_mix(1, depth->process), depth->stack_pointer), depth->kind);
}
