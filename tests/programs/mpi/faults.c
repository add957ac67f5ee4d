// One small MPI fault a function, for three ranks: faults NAME [fixed], or faults fixed for every twin in turn.
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, faulty, odd;
static int in[8], out[8], large[1 << 20];

static MPI_Comm duplicate(void) {
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);  // made here
    return copy;
}

static MPI_Win window(void) {
    MPI_Win made;
    int* base;
    MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, WORLD, &base, &made);
    return made;
}

static MPI_File open_file(void) {
    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);  // file_left_open
    return file;
}

static void operation_differs(void) {
    MPI_Allreduce(in, out, 1, MPI_INT, odd ? MPI_MAX : MPI_SUM, WORLD);  // operation_differs
}

static void type_differs(void) {
    MPI_Bcast(in, 1, odd ? MPI_FLOAT : MPI_INT, 0, WORLD);  // type_differs
}

static void handle_comes_back_as_another_type(void) {
    for (int round = 0; round < 40; ++round) {
        MPI_Datatype pair;
        MPI_Type_contiguous(2, odd && round == 30 ? MPI_FLOAT : MPI_INT, &pair);
        MPI_Type_commit(&pair);
        for (int again = 0; again < 30; ++again) MPI_Bcast(in, 1, pair, 0, WORLD);  // handle_comes_back_as_another_type
        MPI_Type_free(&pair);
    }
}

static void counts_do_not_pair_up(void) {
    const int counts[] = {1, 2, 1}, places[] = {0, 2, 4};
    MPI_Gatherv(in, odd ? 1 : counts[rank], MPI_INT, out, counts, places, MPI_INT, 0, WORLD);  // counts_do_not_pair_up
}

static void own_types_differ(void) {
    MPI_Allgather(in, 1, faulty ? MPI_FLOAT : MPI_INT, out, 1, MPI_INT, WORLD);  // own_types_differ
}

static void broadcast_never_received(void) {
    if (rank == 0 || !faulty) MPI_Bcast(in, 1, MPI_INT, 0, WORLD);  // broadcast_never_received
}

static void blocking_meets_nonblocking(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (odd) MPI_Ibarrier(WORLD, &request);  // blocking_meets_nonblocking
    if (!odd) MPI_Barrier(WORLD);
    MPI_Wait(&request, IGNORE);
}

static void neighbour_exchange_skipped(void) {
    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){1}, 0, &ring);
    if (!odd) MPI_Neighbor_allgather(in, 1, MPI_INT, out, 1, MPI_INT, ring);  // neighbour_exchange_skipped
    MPI_Comm_free(&ring);
}

static void intercommunicator_roots_differ(void) {
    MPI_Comm half, bridge;
    MPI_Comm_split(WORLD, rank == 2, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank == 2 ? 0 : 2, 7, &bridge);
    const int root = rank == 0 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : faulty;
    MPI_Bcast(in, 1, MPI_INT, root, bridge);  // intercommunicator_roots_differ
    // Refused on every rank, which does no harm.
    MPI_Comm_set_errhandler(bridge, MPI_ERRORS_RETURN);
    if (!faulty) MPI_Bcast(in, 1, MPI_INT, 2, bridge);
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&half);
}

static void group_member_stays_away(void) {
    MPI_Group all, two;
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 2, (int[]){0, 1}, &two);
    if (rank < 2 && !odd) MPI_Comm_create_group(WORLD, two, 0, &made);  // group_member_stays_away
    MPI_Barrier(WORLD);
    if (made != MPI_COMM_NULL) MPI_Comm_free(&made);
}

static void split_by_its_members_only(void) {
    MPI_Comm part = MPI_COMM_NULL;
    if (!odd) MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : 0, 0, &part);  // split_by_its_members_only
    MPI_Barrier(WORLD);
    if (part != MPI_COMM_NULL) MPI_Comm_free(&part);
}

static void loop_left_early(void) {
    MPI_Comm copy = duplicate();
    for (int step = odd; step < 4; ++step) MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, copy);  // loop_left_early
    MPI_Barrier(WORLD);
    MPI_Comm_free(&copy);
}

static void wrong_communicator(void) {
    MPI_Comm copy = duplicate();
    MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, odd ? WORLD : copy);  // wrong_communicator
    MPI_Comm_free(&copy);
}

static void message_on_wrong_communicator(void) {
    MPI_Comm copy = duplicate();
    if (rank == 0) MPI_Send(in, 1, MPI_INT, 1, 4, copy);
    if (rank == 1) MPI_Recv(in, 1, MPI_INT, 0, 4, faulty ? WORLD : copy, IGNORE);  // message_on_wrong_communicator
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
}

static void everyone_receives_first(void) {
    if (!faulty && rank == 0) MPI_Send(in, 1, MPI_INT, 1, 0, WORLD);
    MPI_Recv(out, 1, MPI_INT, (rank + 2) % 3, 0, WORLD, IGNORE);  // everyone_receives_first
    if (faulty || rank != 0) MPI_Send(in, 1, MPI_INT, (rank + 1) % 3, 0, WORLD);
}

static void large_sends_meet(void) {
    const int receives_first = !faulty && rank == 1;
    if (receives_first) MPI_Recv(large, 1 << 20, MPI_INT, 0, 0, WORLD, IGNORE);
    if (rank < 2) MPI_Send(large, 1 << 20, MPI_INT, !rank, 0, WORLD);  // large_sends_meet
    if (rank < 2 && !receives_first) MPI_Recv(large, 1 << 20, MPI_INT, !rank, 0, WORLD, IGNORE);
}

static void small_sends_meet(void) {
    // Long enough for the ring to wrap, and unevenly.
    for (int step = 0; step < 9000; ++step) {
        if (rank == 0) MPI_Barrier(MPI_COMM_SELF);
        if (rank == 0) MPI_Send(in, 1, MPI_INT, 1, 0, WORLD);
        if (rank == 1) MPI_Recv(out, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    }
    const int receives_first = !faulty && rank == 1;
    if (receives_first) MPI_Recv(out, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    if (rank < 2) MPI_Send(in, 1, MPI_INT, !rank, 0, WORLD);  // small_sends_meet
    if (rank < 2 && !receives_first) MPI_Recv(out, 1, MPI_INT, !rank, 0, WORLD, IGNORE);
}

static void send_crosses_barrier(void) {
    MPI_Request request;
    if (rank == 2) MPI_Send(in, 1, MPI_INT, 0, 1, WORLD);  // send_crosses_barrier
    if (rank == 0 && !faulty) MPI_Irecv(out, 1, MPI_INT, 2, MPI_ANY_TAG, WORLD, &request);
    MPI_Barrier(WORLD);
    if (rank == 0 && faulty) MPI_Irecv(out, 1, MPI_INT, 2, MPI_ANY_TAG, WORLD, &request);
    if (rank == 0) MPI_Wait(&request, IGNORE);
}

static void tags_received_out_of_order(void) {
    for (int turn = 0; turn < 2; ++turn) {
        if (rank == 0) MPI_Send(in, 1, MPI_INT, 1, turn, WORLD);  // tags_received_out_of_order
        if (rank == 1) MPI_Recv(out, 1, MPI_INT, 0, faulty ? !turn : turn, WORLD, IGNORE);
    }
}

// Safe: without buffering, the probe would find the other message first.
static void probe_picks_the_order(void) {
    if (rank == 2) MPI_Send(in, 1, MPI_INT, 0, 2, WORLD);
    if (rank == 2) MPI_Send(in, 1, MPI_INT, 1, 2, WORLD);
    if (rank == 1) MPI_Recv(out, 1, MPI_INT, 2, 2, WORLD, IGNORE);
    if (rank == 1) MPI_Send(in, 1, MPI_INT, 0, 2, WORLD);
    if (rank != 0) return;
    int there = 0;
    for (const double start = MPI_Wtime(); !there && MPI_Wtime() < start + 2;) MPI_Iprobe(1, 2, WORLD, &there, IGNORE);
    MPI_Recv(out, 1, MPI_INT, there ? 1 : 2, 2, WORLD, IGNORE);
    MPI_Recv(out, 1, MPI_INT, there ? 2 : 1, 2, WORLD, IGNORE);
}

static void one_exchange_too_many(void) {
    for (int step = 0; rank < 2 && step < 5000 + odd; ++step) {
        MPI_Sendrecv(in, 1, MPI_INT, !rank, 3, out, 1, MPI_INT, !rank, 3, WORLD, IGNORE);  // one_exchange_too_many
    }
}

static void request_waits_for_wrong_tag(void) {
    MPI_Request requests[2];
    MPI_Irecv(out, 1, MPI_INT, (rank + 2) % 3, odd ? 6 : 5, WORLD, &requests[0]);  // request_waits_for_wrong_tag
    MPI_Isend(in, 1, MPI_INT, (rank + 1) % 3, 5, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier(WORLD);
}

static void wildcard_with_no_sender_left(void) {
    if (rank > 0) MPI_Send(in, 1, MPI_INT, 0, rank, WORLD);
    for (int taken = 0; rank == 0 && taken < 2 + faulty; ++taken) {
        MPI_Message message;
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, IGNORE);  // wildcard_with_no_sender_left
        MPI_Mrecv(out, 1, MPI_INT, &message, IGNORE);
    }
}

static void persistent_send_not_started(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) MPI_Recv_init(out, 1, MPI_INT, 1, 0, WORLD, &request);  // persistent_send_not_started
    if (rank == 1) MPI_Send_init(in, 1, MPI_INT, 0, 0, WORLD, &request);
    for (int step = 0; rank < 2 && step < 3 - odd; ++step) {
        MPI_Start(&request);
        MPI_Wait(&request, IGNORE);
    }
    if (rank < 2) MPI_Request_free(&request);
}

static void polls_for_ever(void) {
    int there = rank != 0;
    if (rank == 1 && !faulty) MPI_Send(in, 1, MPI_INT, 0, 9, WORLD);
    while (!there) MPI_Iprobe(1, 9, WORLD, &there, IGNORE);  // polls_for_ever
    if (rank == 0) MPI_Recv(out, 1, MPI_INT, 1, 9, WORLD, IGNORE);
    MPI_Barrier(WORLD);
}

static void fence_skipped(void) {
    MPI_Win shared = window();
    MPI_Win_fence(0, shared);
    if (!odd) MPI_Win_fence(0, shared);  // fence_skipped
    MPI_Win_free(&shared);
}

static void closing_fence_missing(void) {
    MPI_Win shared = window();
    MPI_Win_fence(0, shared);
    if (rank == 0) MPI_Put(in, 1, MPI_INT, 1, 0, 1, MPI_INT, shared);  // closing_fence_missing
    if (!faulty) MPI_Win_fence(0, shared);
    MPI_Win_free(&shared);
}

static void lock_held_across_barrier(void) {
    MPI_Win shared = window();
    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, shared);  // lock_held_across_barrier
        MPI_Put(in, 1, MPI_INT, 0, 0, 1, MPI_INT, shared);
        MPI_Win_flush(0, shared);
        if (!faulty) MPI_Win_unlock(0, shared);
    }
    MPI_Barrier(WORLD);
    if (rank == 2) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, shared);
        MPI_Put(in, 1, MPI_INT, 0, 0, 1, MPI_INT, shared);
        MPI_Win_unlock(0, shared);
    }
    MPI_Barrier(WORLD);
    MPI_Win_free(&shared);
}

static void epoch_never_completed(void) {
    MPI_Win shared = window();
    MPI_Group all, other;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, (int[]){!rank}, &other);
    if (rank == 0) MPI_Win_post(other, 0, shared);
    if (rank == 0) MPI_Win_wait(shared);  // epoch_never_completed
    if (rank == 1) MPI_Win_start(other, 0, shared);
    if (rank == 1 && !faulty) MPI_Win_complete(shared);
    MPI_Barrier(WORLD);
    MPI_Win_free(&shared);
}

static void file_names_differ(void) {
    MPI_File file;
    const char* name = odd ? "other" : rank == 2 ? "./one" : "one";
    const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR;
    if (MPI_File_open(WORLD, name, mode, MPI_INFO_NULL, &file) == 0) MPI_File_close(&file);  // file_names_differ
}

static void split_write_skipped(void) {
    MPI_File file = open_file();
    if (!odd) MPI_File_write_at_all_begin(file, 4 * rank, in, 1, MPI_INT);  // split_write_skipped
    if (!odd) MPI_File_write_at_all_end(file, in, IGNORE);
    MPI_File_close(&file);
}

// As PnetCDF does it, the rank with nothing to write gives no offset.
static void write_meets_read(void) {
    MPI_File file = open_file();
    if (rank != 1) MPI_File_write_at_all(file, 4 * rank, in, 1, MPI_INT, IGNORE);
    if (odd) MPI_File_read_all(file, out, 0, MPI_INT, IGNORE);  // write_meets_read
    if (rank == 1 && !odd) MPI_File_write_all(file, in, 0, MPI_INT, IGNORE);
    MPI_File_close(&file);
}

static void file_left_open(void) {
    MPI_File file = open_file();
    if (!faulty) MPI_File_close(&file);
}

static void request_left_pending(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) MPI_Isend(in, 1, MPI_INT, 1, 0, WORLD, &request);  // request_left_pending
    if (rank == 1) MPI_Recv(out, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    if (!faulty) MPI_Wait(&request, IGNORE);
}

// MPI gives every finished send one handle. The tidy line must not be blamed, nor the rest fill the table.
static void sends_never_waited_for(void) {
    MPI_Request request, tidy;
    for (int step = 0; step < 10000; ++step) {
        MPI_Isend(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &tidy);
        MPI_Wait(&tidy, IGNORE);
        for (int again = 0; again < 2; ++again) {
            MPI_Isend(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);  // sends_never_waited_for
            if (!faulty || again == 1) MPI_Wait(&request, IGNORE);
        }
    }
}

static void get_left_pending(void) {
    MPI_Win shared = window();
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Win_lock_all(0, shared);
    if (rank == 0) MPI_Rget(out, 1, MPI_INT, 1, 0, 1, MPI_INT, shared, &request);  // get_left_pending
    MPI_Get_accumulate(in, 1, MPI_INT, out + 1, 1, MPI_INT, 2, 1, 1, MPI_INT, MPI_SUM, shared);
    if (!faulty) MPI_Wait(&request, IGNORE);
    MPI_Win_unlock_all(shared);
    MPI_Win_free(&shared);
}

static void message_left_unread(void) {
    if (rank == 0) MPI_Send(in, 1, MPI_INT, 1, 8, WORLD);  // message_left_unread
    if (rank == 1 && !faulty) MPI_Recv(out, 1, MPI_INT, 0, 8, WORLD, IGNORE);
    MPI_Barrier(WORLD);
}

static void exit_without_finalize(void) {
    MPI_Barrier(WORLD);
    if (odd) exit(0);  // exit_without_finalize
}

static void* receive_in_thread(void* unused) {
    MPI_Recv(out, 1, MPI_INT, (rank + 2) % 3, 2, WORLD, IGNORE);  // threads_all_wait
    return unused;
}

static void threads_all_wait(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, receive_in_thread, NULL);
    if (!faulty) MPI_Send(in, 1, MPI_INT, (rank + 1) % 3, 2, WORLD);
    pthread_join(thread, NULL);
}

// The barrier keeps one twin's wildcard from taking the next one's message.
#define RUN(name)                    \
    if (!faulty) MPI_Barrier(WORLD); \
    if (all || strcmp(argv[1], #name) == 0) name()

int main(int argc, char** argv) {
    const int all = strcmp(argv[1], "fixed") == 0;
    faulty = !all && argc == 2;
    const int threads = !faulty || strstr(argv[1], "threads") != NULL;
    int provided;
    MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    odd = faulty && rank == 1;
    RUN(operation_differs);
    RUN(type_differs);
    RUN(handle_comes_back_as_another_type);
    RUN(counts_do_not_pair_up);
    RUN(own_types_differ);
    RUN(broadcast_never_received);
    RUN(blocking_meets_nonblocking);
    RUN(neighbour_exchange_skipped);
    RUN(intercommunicator_roots_differ);
    RUN(group_member_stays_away);
    RUN(split_by_its_members_only);
    RUN(loop_left_early);
    RUN(wrong_communicator);
    RUN(message_on_wrong_communicator);
    RUN(everyone_receives_first);
    RUN(large_sends_meet);
    RUN(small_sends_meet);
    RUN(send_crosses_barrier);
    RUN(tags_received_out_of_order);
    RUN(probe_picks_the_order);
    RUN(one_exchange_too_many);
    RUN(request_waits_for_wrong_tag);
    RUN(wildcard_with_no_sender_left);
    RUN(persistent_send_not_started);
    RUN(polls_for_ever);
    RUN(fence_skipped);
    RUN(closing_fence_missing);
    RUN(lock_held_across_barrier);
    RUN(epoch_never_completed);
    RUN(file_names_differ);
    RUN(split_write_skipped);
    RUN(write_meets_read);
    RUN(file_left_open);
    RUN(request_left_pending);
    RUN(sends_never_waited_for);
    RUN(get_left_pending);
    RUN(message_left_unread);
    RUN(exit_without_finalize);
    RUN(threads_all_wait);
    return MPI_Finalize();
}
