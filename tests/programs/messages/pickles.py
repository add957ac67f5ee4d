"""An object outgrows the buffer that mpi4py's irecv takes by default."""

from mpi4py import MPI

world = MPI.COMM_WORLD
for size in (10, 40000):
    if world.rank == 0:
        world.send(bytes(size), dest=1)  # sent
    else:
        request = world.irecv(source=0)  # culprit
        request.wait()
    world.Barrier()
