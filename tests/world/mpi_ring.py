#!/usr/bin/python3
"""Passes a buffer round the ranks, for ever."""

import os
import time

from mpi4py import MPI

world = MPI.COMM_WORLD
sent, received = bytearray(4096), bytearray(4096)
for lap in range(100000):
    world.Sendrecv(sent, (world.rank + 1) % world.size, recvbuf=received)
    if lap == 0:
        print("ready", os.getpid(), flush=True)
    time.sleep(0.5)
