// Rank 1 computes for ever, and the others wait for it beneath an HDF5 call.
#include <hdf5.h>
#include <mpi.h>

#include <fstream>
#include <string>

namespace mesh {

template <class Real>
struct Grid {
    volatile Real residual = 1;

    void relax() {
        while (residual > 0) residual = residual + 1;  // relaxes
    }
};

}  // namespace mesh

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    std::ofstream("ready." + std::to_string(rank)).close();
    if (rank == 1) mesh::Grid<double>().relax();
    H5Fclose(H5Fcreate("out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access));  // creates
    MPI_Finalize();
}
