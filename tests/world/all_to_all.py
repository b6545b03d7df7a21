"""Runs in the guest: an MPI rank that exchanges checked blocks with every other, for 20 minutes."""

import os
import time

from mpi4py import MPI

BLOCK = 65536  # large enough for UCX to register the buffers

world = MPI.COMM_WORLD
sent = bytearray([world.rank]) * (BLOCK * world.size)
expected = b"".join(bytes([rank]) * BLOCK for rank in range(world.size))
for second in range(1200):
    received = bytearray(len(sent))
    world.Alltoall(sent, received)
    assert received == expected
    if second == 0:
        os.write(1, f"ready {os.getpid()}\n".encode())
    # Ranks spin while they wait for each other, so they all wake on the same second.
    time.sleep(1 - time.time() % 1)
