"""Runs in the guest: opens every device on a thread that exits, as NCCL does, and uses the first.

With the argument "pds" that thread also makes a PD on each, as libfabric's EFA provider does.
"""

import ctypes
import os
import signal
import sys
import threading

LOCAL_WRITE = 1

verbs = ctypes.CDLL("libibverbs.so.1", use_errno=True)
contexts, pds = [], []


def make(function, *arguments):
    function.restype = ctypes.c_void_p
    made = function(*arguments)
    assert made, f"{function.__name__}: {os.strerror(ctypes.get_errno())}"
    return ctypes.c_void_p(made)


def open_all():
    count = ctypes.c_int()
    devices = make(verbs.ibv_get_device_list, ctypes.byref(count))
    for device in ctypes.cast(devices, ctypes.POINTER(ctypes.c_void_p))[:count.value]:
        context = make(verbs.ibv_open_device, ctypes.c_void_p(device))
        if sys.argv[1] == "pds":
            pds.append(make(verbs.ibv_alloc_pd, context))
        contexts.append(context)


opener = threading.Thread(target=open_all)
opener.start()
opener.join()
pd = pds[0] if pds else make(verbs.ibv_alloc_pd, contexts[0])
buffer = ctypes.create_string_buffer(4096)
make(verbs.ibv_reg_mr, pd, buffer, ctypes.c_size_t(len(buffer)), LOCAL_WRITE)
make(verbs.ibv_create_cq, contexts[0], 15, None, None, 0)
print(f"ready {os.getpid()}", flush=True)
signal.pause()
