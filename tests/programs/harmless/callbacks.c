// Rank 0 makes its calls from callbacks, and rank 1 the matching ones from its main line, or the other way round.
// At -O2 each callback jumps to its call. With an argument, one reduction differs, in the place that it names.
#include <mpi.h>
#include <string.h>

static int rank, value = 1;
static const char* fault = "";

static MPI_Op operation(const char* place) { return rank == 0 && strcmp(fault, place) == 0 ? MPI_MAX : MPI_SUM; }

static int reduce(const char* place) {
    return MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, operation(place), MPI_COMM_WORLD);
}

static void on_error(MPI_Comm* comm, int* code, ...) { reduce("handler"); }

static int on_copy(MPI_Comm comm, int key, void* place, void* in, void* out, int* copied) {
    *copied = 0;
    return reduce(place);
}

static int on_delete(MPI_Comm comm, int key, void* attribute, void* place) { return reduce(place); }

// As a library frees the communicator that it made for itself.
static int free_inner(MPI_Comm comm, int key, void* inner, void* unused) { return MPI_Comm_free(inner); }

static void attach(MPI_Comm comm, MPI_Comm_copy_attr_function* copy, MPI_Comm_delete_attr_function* delete,
                   void* data) {
    int key;
    MPI_Comm_create_keyval(copy, delete, &key, data);
    MPI_Comm_set_attr(comm, key, data);
    MPI_Comm_free_keyval(&key);
}

static void in_error_handler(void) {
    MPI_Comm own;
    MPI_Errhandler handler;
    MPI_Comm_dup(MPI_COMM_SELF, &own);
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(own, handler);
    MPI_Errhandler_free(&handler);
    // One inside a recorded call, and one inside a call that is not.
    rank == 0 ? MPI_Send(&value, 1, MPI_INT, 99, 0, own) : reduce("handler");
    rank == 1 ? MPI_Comm_call_errhandler(own, MPI_ERR_OTHER) : reduce("handler");
    MPI_Comm_free(&own);
}

static void in_attribute_callbacks(void) {
    MPI_Comm own, copy;
    if (rank == 1) {
        reduce("copy");
        reduce("delete");
        return;
    }
    MPI_Comm_dup(MPI_COMM_SELF, &own);
    attach(own, on_copy, MPI_COMM_NULL_DELETE_FN, "copy");
    attach(own, MPI_COMM_NULL_COPY_FN, on_delete, "delete");
    MPI_Comm_dup(own, &copy);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&own);
}

static void in_finalize(void) {
    static MPI_Comm inner[2];
    MPI_Comm_dup(MPI_COMM_WORLD, &inner[0]);
    MPI_Comm_dup(MPI_COMM_WORLD, &inner[1]);
    attach(MPI_COMM_SELF, MPI_COMM_NULL_COPY_FN, free_inner, &inner[0]);
    if (rank == 0) attach(MPI_COMM_SELF, MPI_COMM_NULL_COPY_FN, on_delete, "finalize");
    if (rank == 1) reduce("finalize");
#ifdef MPICH
    // Open MPI allows no calls by the time that it deletes these.
    attach(MPI_COMM_WORLD, MPI_COMM_NULL_COPY_FN, free_inner, &inner[1]);
    attach(MPI_COMM_WORLD, MPI_COMM_NULL_COPY_FN, on_delete, "world");
#else
    attach(MPI_COMM_SELF, MPI_COMM_NULL_COPY_FN, free_inner, &inner[1]);
#endif
}

int main(int argc, char** argv) {
    if (argc > 1) fault = argv[1];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    in_error_handler();
    in_attribute_callbacks();
    in_finalize();
    return MPI_Finalize();
}
