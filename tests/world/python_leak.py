#!/usr/bin/python3
"""Keeps a new MR each second: of new memory, or with `again` of one and the same buffer."""

import os
import sys
import time

from pyverbs.device import Context
from pyverbs.enums import IBV_ACCESS_LOCAL_WRITE
from pyverbs.mr import MR
from pyverbs.pd import PD

BYTES = 1 << 20

pd = PD(Context(name="rxe0"))
kept = [MR(pd, BYTES, IBV_ACCESS_LOCAL_WRITE)]
address = {"address": kept[0].buf} if "again" in sys.argv else {}
print("ready", os.getpid(), flush=True)
while True:
    kept.append(MR(pd, BYTES, IBV_ACCESS_LOCAL_WRITE, **address))
    time.sleep(1)
