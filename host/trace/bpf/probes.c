// The eBPF programs. They only observe: none changes a result, waits or takes a lock of the RDMA
// stack.

#include "host/trace/bpf/contexts.h"
#include "host/trace/bpf/failures.h"
#include "host/trace/bpf/objects.h"

// Every creation begins with this charge, so it also starts the clock, which spares an attach
// point.
SEC("fexit/ib_rdmacg_try_charge")
int BPF_PROG(charge, void* object, void* device, int resource, int error) {
  if (error == -EAGAIN) note_cgroup(device, resource);
  if (!error) note_beginning();
  return 0;
}

// The kernel offers the helpers that read its memory only to programs that declare this.
char LICENSE[] SEC("license") = "GPL";
