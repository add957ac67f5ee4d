"""Test cases that rank 1 leaves early. The arguments are unittest's."""

import sys

if "Skips" in sys.argv:
    import unittest  # before MPI starts, unlike in the other cases

from mpi4py import MPI

unittest = __import__("unittest")
world = MPI.COMM_WORLD


class Case(unittest.TestCase):
    def test_a_fails_everywhere(self):
        self.assertEqual(world.allreduce(1), 0)

    def test_b_fails_after_its_last_call(self):
        world.Barrier()
        self.assertEqual(world.rank, 0)

    def test_z_last(self):
        world.Barrier()


class Fails(Case):
    def test_cells(self):
        self.assertEqual(world.rank, 0, "uneven cells")  # fails
        world.allreduce(1)


class Skips(Case):
    def test_cells(self):
        if world.rank == 1:
            self.skipTest("no input")  # skips
        world.allreduce(1)


class Deadlocks(Case):
    def test_cells(self):
        with self.subTest():
            self.assertEqual(world.rank, 0)
        world.recv(source=1 - world.rank)  # deadlocks


unittest.main()
