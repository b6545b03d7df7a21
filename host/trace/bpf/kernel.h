// The members of the kernel's types that the programs read. libbpf finds their offsets in BTF.
// Those of the RDMA modules' types are in trace_offset.
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
  struct list_head* next;
};

struct kernfs_node {
  const char* name;
};

enum cgroup_subsys_id { memory_cgrp_id, freezer_cgrp_id, rdma_cgrp_id };

struct cgroup_subsys_state {
  struct cgroup* cgroup;
  struct cgroup_subsys_state* parent;
  __u64 serial_nr;
};

struct cgroup_root {
  int hierarchy_id;
};

struct cgroup {
  struct cgroup_subsys_state self;
  int level;
  struct kernfs_node* kn;
  struct cgroup_root* root;
};

struct css_set {
  struct cgroup_subsys_state* subsys[1];
  struct cgroup* dfl_cgrp;
};

struct rdma_cgroup {
  struct list_head rpools;
};

struct rdmacg_device {
  char* name;
};

struct rdmacg_resource {
  int max;
  int usage;
};

struct rdmacg_resource_pool {
  struct rdmacg_device* device;
  struct rdmacg_resource resources[1];
  struct list_head cg_node;
};

struct rlimit {
  unsigned long rlim_cur;
};

typedef struct {
  int counter;
} atomic_t;

struct signal_struct {
  atomic_t live;
  struct rlimit rlim[16];
};

typedef struct {
  __s64 counter;
} atomic64_t;

struct mm_struct {
  atomic64_t pinned_vm;
};

struct user_namespace {
  int level;
};

typedef struct {
  __u64 val;
} kernel_cap_t;

struct cred {
  kernel_cap_t cap_effective;
  struct user_namespace* user_ns;
};

struct task_struct {
  int exit_code;
  const struct cred* cred;
  int pid;
  int tgid;
  struct task_struct* group_leader;
  __u64 start_boottime;
  __u64 self_exec_id;
  char comm[16];
  struct css_set* cgroups;
  struct signal_struct* signal;
  struct mm_struct* mm;
};

struct file {
  void* private_data;
};

#ifdef __TARGET_ARCH_x86
struct pt_regs {
  unsigned long r15, r14, r13, r12, bp, bx, ip, sp;
};
#elif defined(__TARGET_ARCH_arm64)
struct pt_regs {
  __u64 regs[31], sp, pc;
};
#endif

#pragma clang attribute pop
