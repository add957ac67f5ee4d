"""Random legal MPI programs: generated.py legal FIRST_SEED LAST_SEED, or generated.py FAULT SEED.

Every rank draws the same script. A fault is made by one rank at one step, and written to `injected` beforehand.
"""

import json
import random
import sys
from array import array
from pathlib import Path

from mpi4py import MPI

WORLD = MPI.COMM_WORLD
STEPS = 60
ELEMENTS = [("i", MPI.INT), ("f", MPI.FLOAT), ("d", MPI.DOUBLE)]
# Each collective's name, and which of the arguments that must agree it has.
COLLECTIVES = {
    "Barrier": "",
    "Bcast": "count root",
    "Reduce": "count root operation",
    "Allreduce": "count operation",
    "Scan": "count operation",
    "Gather": "count root",
    "Scatter": "count root",
    "Allgather": "count",
    "Alltoall": "count",
}


class Script:
    def __init__(self, seed, fault=None):
        self.random, self.fault = random.Random(seed), fault
        self.fault_from, self.victim = self.random.randrange(STEPS // 2), self.random.randrange(WORLD.size)
        self.communicators, self.pending, self.step = [WORLD.Dup()], [], 0

    def injects(self, fault, communicator, call):
        """True on the victim, at the first step that is late enough and offers the chance."""
        if fault != self.fault or self.step < self.fault_from or WORLD.rank != self.victim or communicator.size < 2:
            return False
        self.fault = None
        Path("injected").write_text(json.dumps({"rank": self.victim, "call": "MPI_" + call}))
        return True

    def collective(self, on):
        name, root = self.random.choice(list(COLLECTIVES)), self.random.randrange(60) % on.size
        (code, element), count = self.random.choice(ELEMENTS), self.random.randint(2, 5)
        operation, blocking = self.random.choice([MPI.SUM, MPI.MIN]), self.random.random() < 0.7
        call = name if blocking else "I" + name.lower()
        if self.injects("skip", on, call):
            return
        if name != "Barrier" and self.injects("call", on, call):
            name, call = "Barrier", "Barrier" if blocking else "Ibarrier"
        has = COLLECTIVES[name]
        count -= "count" in has and self.injects("count", on, call)
        root = (root + ("root" in has and self.injects("root", on, call))) % on.size
        operation = MPI.MAX if "operation" in has and self.injects("operation", on, call) else operation
        buffers = [[array(code, [1] * 8 * on.size), count, element] for _ in range(min(len(has.split()), 1) * 2)]
        arguments = buffers[:1] if name == "Bcast" else buffers
        arguments += [operation] * ("operation" in has) + [root] * ("root" in has)
        if request := getattr(on, call)(*arguments):
            self.pending.append((request, arguments))

    def uneven_gather(self, on):
        counts = [self.random.randrange(4) for _ in range(WORLD.size)][: on.size]
        on.Allgatherv(array("i", [1] * counts[on.rank]), [array("i", [0] * sum(counts)), counts, MPI.INT])

    def messages(self, on):
        tag, wildcard, polls = self.step, self.random.random() < 0.3, self.random.random() < 0.3
        source = MPI.ANY_SOURCE if wildcard else (on.rank - 1) % on.size
        request = on.Irecv(array("i", [0]), source, tag)
        if polls or not self.injects("message", on, "Irecv"):
            on.Ssend(array("i", [1]), (on.rank + 1) % on.size, tag)
        while polls and not request.Test():
            pass
        request.Wait()

    def new_communicator(self, on):
        colours = [self.random.randrange(2) for _ in range(WORLD.size)]
        keys = self.random.sample(range(WORLD.size), WORLD.size)
        split = self.random.random() < 0.6
        self.communicators.append(on.Split(colours[WORLD.rank], keys[WORLD.rank]) if split else on.Dup())

    def window(self, _):
        # Open MPI names a window's memory after its communicator's number, which the halves of a split share.
        on = self.communicators[0]
        window = MPI.Win.Allocate(4 * on.size, 4, comm=on)
        window.Fence()
        window.Put(array("i", [1]), (on.rank + 1) % on.size)
        window.Fence()
        window.Free()

    def wait_in_own_order(self, _):
        random.Random(WORLD.rank).shuffle(self.pending)
        while self.pending:
            self.pending[-1][0].Wait()
            self.pending.pop()

    def run(self):
        moves = [self.collective] * 12 + [self.messages] * 3
        moves += [self.uneven_gather, self.new_communicator, self.window, self.wait_in_own_order]
        for self.step in range(STEPS):
            self.random.choice(moves)(self.random.choice(self.communicators))
        self.wait_in_own_order(None)
        for communicator in self.communicators:
            communicator.Free()


if sys.argv[1] == "legal":
    for seed in range(int(sys.argv[2]), int(sys.argv[3]) + 1):
        Script(seed).run()
else:
    Script(int(sys.argv[2]), sys.argv[1]).run()
