"""Runs in the guest: starts libfabric and waits, as a server does until its first client comes."""

import ctypes
import os
import signal

VERSION = 1 << 16 | 17

found = ctypes.c_void_p()
assert ctypes.CDLL("libfabric.so.1").fi_getinfo(VERSION, None, None, ctypes.c_uint64(0), None,
                                                ctypes.byref(found)) == 0
print(f"ready {os.getpid()}", flush=True)
signal.pause()
