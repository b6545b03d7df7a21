// SPDX-License-Identifier: GPL-2.0
// For the test guest only. Gives Soft-RoCE devices named hw* what only real adapters have, so that
// the kernel's own nldev and sysfs code reports it. Such a device must be made after loading.

#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_counter.h>

// Regions of these lengths are recorded as implicit ODP and as of no length. A QP with this many
// receive segments is recorded as a driver's own type.
enum { IMPLICIT_ODP_LENGTH = 12345, UNSIZED_LENGTH = 34567 };
enum { DRIVER_QP_SEGMENTS = 7 };
enum { RETRANSMITS, TX_BYTES, RX_BYTES, ACTIVE_QPS, CNP_PACKETS, SET_TX_BYTES, SET_RX_PACKETS };

static unsigned int query_qp_delay_ms, query_qp_errno, port_stats_errno, set_value;
static bool query_qp_stuck;
module_param(query_qp_delay_ms, uint, 0644);
module_param(query_qp_errno, uint, 0644);
module_param(query_qp_stuck, bool, 0644);
module_param(port_stats_errno, uint, 0644);
// Set number N reports N times this value as its retransmits.
module_param(set_value, uint, 0644);
// Whether counter sets count traffic. It must stay the same for as long as a device exists.
static bool set_traffic;
module_param(set_traffic, bool, 0644);

static struct ib_device_ops soft_roce;
static DEFINE_IDA(set_ids);

static const struct rdma_stat_desc port_stats[] = {
    [RETRANSMITS] = {.name = "retransmits"},
    [TX_BYTES] = {.name = "tx_bytes"},
    [RX_BYTES] = {.name = "rx_bytes"},
    [ACTIVE_QPS] = {.name = "active_qps"},
    [CNP_PACKETS] = {.name = "cc_rx_cnp_pkts", .flags = IB_STAT_FLAG_OPTIONAL},
    [SET_TX_BYTES] = {.name = "rdma_tx_bytes"},
    [SET_RX_PACKETS] = {.name = "rdma_rx_packets"},
};
static const struct rdma_stat_desc device_stats[] = {{.name = "submitted_cmds"}};

static struct rdma_hw_stats* alloc_port_stats(struct ib_device* device, u32 port) {
  int count = set_traffic ? ARRAY_SIZE(port_stats) : SET_TX_BYTES;
  struct rdma_hw_stats* stats = rdma_alloc_hw_stats_struct(port_stats, count, 0);

  if (stats) set_bit(CNP_PACKETS, stats->is_disabled);
  return stats;
}

static struct rdma_hw_stats* alloc_device_stats(struct ib_device* device) {
  return rdma_alloc_hw_stats_struct(device_stats, ARRAY_SIZE(device_stats), 0);
}

static int get_stats(struct ib_device* device, struct rdma_hw_stats* stats, u32 port, int index) {
  if (port == 0) {
    stats->value[0] = 77;
    return stats->num_counters;
  }
  if (port_stats_errno) return -port_stats_errno;
  stats->value[TX_BYTES] = 1000;
  stats->value[RX_BYTES] = 2000;
  stats->value[ACTIVE_QPS] = 3;
  stats->value[CNP_PACKETS] = 9;
  return stats->num_counters;
}

static int modify_stat(struct ib_device* device, u32 port, unsigned int index, bool enable) {
  return 0;
}

// The lowest free id, so that ids are reused as firmware reuses them.
static int bind_qp(struct rdma_counter* set, struct ib_qp* qp) {
  if (!set->id) {
    int id = ida_alloc_min(&set_ids, 1, GFP_KERNEL);

    if (id < 0) return id;
    set->id = id;
  }
  qp->counter = set;
  return 0;
}

static int unbind_qp(struct ib_qp* qp) {
  qp->counter = NULL;
  return 0;
}

static int free_set(struct rdma_counter* set) {
  if (set->id) ida_free(&set_ids, set->id);
  return 0;
}

static struct rdma_hw_stats* alloc_set_stats(struct rdma_counter* set) {
  return alloc_port_stats(set->device, set->port);
}

static int update_set_stats(struct rdma_counter* set) {
  set->stats->value[RETRANSMITS] = (u64)set->id * set_value;
  if (set->stats->num_counters > SET_TX_BYTES) {
    set->stats->value[SET_TX_BYTES] = 1000ULL * set->id * set_value;
    set->stats->value[SET_RX_PACKETS] = set_value;
  }
  return 0;
}

static int query_qp(struct ib_qp* qp, struct ib_qp_attr* attr, int mask,
                    struct ib_qp_init_attr* init) {
  while (READ_ONCE(query_qp_stuck)) msleep(20);
  if (query_qp_delay_ms) msleep(query_qp_delay_ms);
  if (query_qp_errno) return -query_qp_errno;
  return soft_roce.query_qp(qp, attr, mask, init);
}

static int create_qp(struct ib_qp* qp, struct ib_qp_init_attr* init, struct ib_udata* data) {
  bool driver_type = init->cap.max_recv_sge == DRIVER_QP_SEGMENTS;
  int error = soft_roce.create_qp(qp, init, data);

  if (!error && driver_type) qp->qp_type = IB_QPT_DRIVER;
  return error;
}

// The core fills in a region's length after the driver returns, so it is changed when first read.
static int fill_mr_entry(struct sk_buff* message, struct ib_mr* mr) {
  if (mr->length == IMPLICIT_ODP_LENGTH) mr->length = U64_MAX;
  if (mr->length == UNSIZED_LENGTH) mr->length = 0;
  return 0;
}

// Its presence is what lets a device move between network namespaces.
static void disassociate(struct ib_ucontext* context) {}

// Hooked ahead of registration, since sysfs and the counter tables are built before any client of
// the RDMA core is told about a device.
static int before_registration(struct kprobe* probe, struct pt_regs* registers) {
  struct ib_device* device = (struct ib_device*)regs_get_kernel_argument(registers, 0);
  const char* name = (const char*)regs_get_kernel_argument(registers, 1);
  struct ib_device_ops* ops = &device->ops;

  if (ops->driver_id != RDMA_DRIVER_RXE || strncmp(name, "hw", 2) != 0) return 0;
  soft_roce = *ops;
  ops->alloc_hw_port_stats = alloc_port_stats;
  ops->alloc_hw_device_stats = alloc_device_stats;
  ops->get_hw_stats = get_stats;
  ops->modify_hw_stat = modify_stat;
  ops->counter_bind_qp = bind_qp;
  ops->counter_unbind_qp = unbind_qp;
  ops->counter_dealloc = free_set;
  ops->counter_alloc_stats = alloc_set_stats;
  ops->counter_update_stats = update_set_stats;
  ops->query_qp = query_qp;
  ops->create_qp = create_qp;
  ops->fill_res_mr_entry = fill_mr_entry;
  ops->disassociate_ucontext = disassociate;
  return 0;
}

static struct kprobe registration = {.symbol_name = "ib_register_device",
                                     .pre_handler = before_registration};

// There is no exit function: devices keep pointers into this module.
static int __init start(void) { return register_kprobe(&registration); }
module_init(start);

MODULE_DESCRIPTION("Hardware features and faults for Soft-RoCE devices under test");
MODULE_LICENSE("GPL");
