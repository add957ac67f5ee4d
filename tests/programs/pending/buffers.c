/* Buffers and requests that are misused, and legal programs that are like them. Each argument names a scene. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define WORLD MPI_COMM_WORLD
static int rank, left, right, sent[16], received[16];
static MPI_Request requests[4];

static void receive(int count) { MPI_Recv(received, count, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE); }

static int* map_page(void) { return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

static MPI_Datatype column(void) {
    MPI_Datatype type;
    MPI_Type_vector(4, 1, 4, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static void send_changed(void) {
    int* data = calloc(16, sizeof(int));
    MPI_Datatype type = column();
    MPI_Isend(data, 1, type, right, 0, WORLD, requests); /* send_changed */
    MPI_Type_free(&type);
    receive(4);
    data[12] = rank == 1;
    for (int done = 0, index = 0; !done;) MPI_Testany(1, requests, &index, &done, MPI_STATUS_IGNORE);
    free(data);
}

static void persistent_send_changed(void) {
    MPI_Send_init(sent, 16, MPI_INT, right, 0, WORLD, requests); /* persistent_send_changed */
    MPI_Start(requests);
    receive(16);
    ++sent[9];
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
}

static void send_unmapped(void) {
    int* page = map_page();
    MPI_Isend(page, 1, MPI_INT, right, 0, WORLD, requests); /* send_unmapped */
    receive(1);
    MPI_Barrier(WORLD);
    mprotect(page, 4096, PROT_NONE);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void receives_overlap(void) {
    MPI_Irecv(received, 4, MPI_INT, left, 0, WORLD, &requests[0]);
    MPI_Irecv(received + 3, 4, MPI_INT, left, 0, WORLD, &requests[1]); /* receives_overlap */
    for (int part = 0; part < 2; ++part) MPI_Send(sent, 4, MPI_INT, right, 0, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void own_buffers_overlap(void) {
    MPI_Allreduce(sent, sent + 2, 4, MPI_INT, MPI_MAX, WORLD); /* own_buffers_overlap */
}

static void parts_overlap(void) {
    const int counts[] = {2, 2, 2}, offsets[] = {0, 1, 4};
    MPI_Gatherv(sent, 2, MPI_INT, received, counts, offsets, MPI_INT, 0, WORLD); /* parts_overlap */
}

static void request_overwritten(void) {
    MPI_Irecv(received, 1, MPI_INT, left, 0, WORLD, requests);
    MPI_Irecv(received + 1, 1, MPI_INT, left, 0, WORLD, requests); /* request_overwritten */
    for (int part = 0; part < 2; ++part) MPI_Send(sent, 1, MPI_INT, right, 0, WORLD);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void receive_freed(void) {
    MPI_Irecv(received, 1, MPI_INT, left, 0, WORLD, requests);
    MPI_Ssend(sent, 1, MPI_INT, right, 0, WORLD);
    MPI_Request_free(requests); /* receive_freed */
    MPI_Barrier(WORLD);
}

static void started_twice(void) {
    MPI_Send_init(sent, 1, MPI_INT, right, 0, WORLD, requests);
    MPI_Start(requests);
    if (rank == 1) MPI_Start(requests); /* started_twice */
    receive(1);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
}

static void legal(void) {
    /* Columns of one matrix; two sends from one buffer; and a store between a column's elements. */
    MPI_Datatype type = column();
    int matrix[16] = {0};
    MPI_Irecv(matrix, 1, type, left, 0, WORLD, &requests[0]);
    MPI_Irecv(matrix + 3, 1, type, right, 1, WORLD, &requests[1]);
    MPI_Isend(matrix + 1, 1, type, right, 0, WORLD, &requests[2]);
    MPI_Isend(matrix + 1, 1, type, left, 1, WORLD, &requests[3]);
    ++matrix[6];
    for (int waiting = 4, count = 0, indices[4]; waiting > 0; waiting -= count)
        MPI_Waitsome(4, requests, &count, indices, MPI_STATUSES_IGNORE);
    MPI_Type_free(&type);

    /* MPI may give both sends one handle. The first buffer is free once the first wait has returned. */
    int* page = map_page();
    for (int part = 0; part < 2; ++part) MPI_Isend(page + part, 1, MPI_INT, right, 0, WORLD, &requests[part]);
    for (int part = 0; part < 2; ++part) receive(1);
    for (int part = 0; part < 2; ++part) {
        MPI_Wait(&requests[part], MPI_STATUS_IGNORE);
        ++page[part];
    }

    MPI_Send_init(sent, 1, MPI_INT, right, 0, WORLD, requests);
    for (int step = 0; step < 2; ++step) {
        ++sent[0];
        MPI_Start(requests);
        receive(1);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(requests);

    MPI_Isend(sent, 1, MPI_INT, right, 0, WORLD, requests);
    MPI_Request_free(requests);
    receive(1);
    MPI_Barrier(WORLD);
    MPI_Sendrecv(sent, 1, MPI_INT, MPI_PROC_NULL, 0, sent, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Reduce(rank == 0 ? MPI_IN_PLACE : sent, sent, 4, MPI_INT, MPI_SUM, 0, WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, sent, 1, MPI_INT, WORLD);

    /* A request that is copied out of its variable is not lost when the variable is used again. */
    MPI_Request made;
    for (int part = 0; part < 2; ++part) {
        MPI_Irecv(received + part, 1, MPI_INT, left, 0, WORLD, &made);
        requests[part] = made;
    }
    for (int part = 0; part < 2; ++part) MPI_Send(sent, 1, MPI_INT, right, 0, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Open MPI gives the request a new handle, since its first message is still on its way. */
static void legal_restart(void) {
    static char room[1 << 20], message[100000];
    int size = sizeof room;
    MPI_Buffer_attach(room, size);
    MPI_Bsend_init(message, sizeof message, MPI_CHAR, right, 9, WORLD, requests);
    for (int turn = 0; turn < 3; ++turn) {
        MPI_Start(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(requests);
    for (int turn = 0; turn < 3; ++turn) MPI_Recv(message, sizeof message, MPI_CHAR, left, 9, WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&(void*){0}, &size);
}

static void crash_after_exchange(void) {
    MPI_Isend(sent, 1, MPI_INT, right, 0, WORLD, requests);
    receive(1);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    if (rank == 1) abort();
    MPI_Barrier(WORLD);
}

int main(int argc, char** argv) {
#define SCENE(name) \
    {               \
        #name, name \
    }
    const struct {
        const char* name;
        void (*play)(void);
    } scenes[] = {SCENE(send_changed),        SCENE(persistent_send_changed),
                  SCENE(send_unmapped),       SCENE(receives_overlap),
                  SCENE(own_buffers_overlap), SCENE(parts_overlap),
                  SCENE(request_overwritten), SCENE(receive_freed),
                  SCENE(started_twice),       SCENE(legal),
                  SCENE(legal_restart),       SCENE(crash_after_exchange)};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    left = (rank + 2) % 3;
    right = (rank + 1) % 3;
    for (int word = 1; word < argc; ++word) {
        size_t scene = 0;
        while (strcmp(scenes[scene].name, argv[word]) != 0) {
            if (++scene == sizeof scenes / sizeof *scenes) abort();
        }
        scenes[scene].play();
    }
    return MPI_Finalize();
}
