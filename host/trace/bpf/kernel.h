// The members of the kernel's types that the programs read. libbpf finds their offsets in BTF.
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

struct signal_struct {
  struct rlimit rlim[16];
};

typedef struct {
  __s64 counter;
} atomic64_t;

struct mm_struct {
  atomic64_t pinned_vm;
};

struct task_struct {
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

enum rdma_driver_id { RDMA_DRIVER_MLX5 = 1 };

struct ib_device_ops {
  enum rdma_driver_id driver_id;
};

struct ib_device {
  struct ib_device_ops ops;
  __u32 index;
  struct rdmacg_device cg_device;
};

struct rdma_restrack_entry {
  bool valid;
  __u32 id;
};

struct ib_ucontext {
  struct ib_device* device;
  struct rdma_restrack_entry res;
};

struct rdma_cm_id {
  struct ib_device* device;
};

struct rdma_id_private {
  struct rdma_restrack_entry res;
};

struct ib_pd {
  struct rdma_restrack_entry res;
};

struct ib_cq {
  struct rdma_restrack_entry res;
};

struct ib_qp {
  struct rdma_restrack_entry res;
};

struct ib_srq {
  struct rdma_restrack_entry res;
};

struct ib_mr {
  struct rdma_restrack_entry res;
};

struct ib_uverbs_device {
  struct ib_device* ib_dev;
};

struct ib_uverbs_file {
  struct ib_uverbs_device* device;
  struct ib_ucontext* ucontext;
};

struct uverbs_attr_bundle {
  struct ib_uverbs_file* ufile;
};

struct uverbs_api_object {
  __u32 id;
};

struct ib_uobject {
  struct ib_ucontext* context;
  void* object;
  const struct uverbs_api_object* uapi_object;
};

struct devx_obj {
  __u64 obj_id;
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
