// SPDX-License-Identifier: GPL-2.0
// For the test guest only. Gives rxe1 the kernel's FRMR pools, which only mlx5 uses, and draws
// keys from them.

#include <linux/module.h>
#include <rdma/ib_verbs.h>

// More pools than one netlink datagram holds. Each hands out three keys and gets one back.
enum { POOLS = 400, DRAWN = 3 };

static int create_keys(struct ib_device* device, struct ib_frmr_key* key, u32* handles, u32 count) {
  static u32 last;

  while (count > 0) handles[--count] = ++last;
  return 0;
}

static void destroy_keys(struct ib_device* device, u32* handles, u32 count) {}

static const struct ib_frmr_pool_ops operations = {.create_frmrs = create_keys,
                                                   .destroy_frmrs = destroy_keys};

static int add_device(struct ib_device* device) {
  static struct ib_mr mr;
  int error;

  if (strcmp(device->name, "rxe1") != 0) return -EOPNOTSUPP;
  error = ib_frmr_pools_init(device, &operations);
  for (int pool = 1; pool <= POOLS && !error; ++pool) {
    mr.frmr.key.num_dma_blocks = pool;
    for (int key = 0; key < DRAWN && !error; ++key) error = ib_frmr_pool_pop(device, &mr);
    if (!error) ib_frmr_pool_push(device, &mr);
  }
  return error;
}

static struct ib_client client = {.name = "test_frmr", .add = add_device};

// There is no exit function: the pools keep pointers into this module.
static int __init start(void) { return ib_register_client(&client); }
module_init(start);

MODULE_DESCRIPTION("FRMR pools for a Soft-RoCE device under test");
MODULE_LICENSE("GPL");
