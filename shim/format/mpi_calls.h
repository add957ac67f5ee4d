// The table of MPI calls. A call's number in the log is its row, so rows are only ever added at a family's end.
//
// A row is ROW(name, shape, traits, the role of each parameter), in the words of format/row.h. LARGE in place of ROW
// says that MPI-4 also has a large-count form, name_c.
#pragma once

// clang-format off

// A collective's blocking, nonblocking and persistent forms.
#define ROLLCALL_FORMS(ROW, name, nonblocking_name, shape, ...) \
    ROW(name, shape, collective | blocks, __VA_ARGS__) \
    ROW(nonblocking_name, shape, collective | variant, __VA_ARGS__, new_request) \
    ROW(name##_init, shape, collective | variant, __VA_ARGS__, info, new_persistent_request)

// Parameters that go together.
#define ROLLCALL_DATA buffer, count, type
#define ROLLCALL_SENT send_buffer, send_count, send_type
#define ROLLCALL_RECEIVED receive_buffer, receive_count, receive_type
#define ROLLCALL_SENT_V send_buffer, send_counts, send_offsets, send_type
#define ROLLCALL_RECEIVED_V receive_buffer, receive_counts, receive_offsets, receive_type
#define ROLLCALL_SENT_W send_buffer, send_counts, send_offsets, send_types
#define ROLLCALL_RECEIVED_W receive_buffer, receive_counts, receive_offsets, receive_types
#define ROLLCALL_REDUCED send_buffer, receive_buffer, count, type, operation
#define ROLLCALL_AT_TARGET target, target_offset, target_count, target_type

#define ROLLCALL_MPI_COLLECTIVES(ROW, LARGE) \
    ROLLCALL_FORMS(ROW, Barrier, Ibarrier, plain, comm) \
    ROLLCALL_FORMS(LARGE, Bcast, Ibcast, uniform, ROLLCALL_DATA, root, comm) \
    ROLLCALL_FORMS(LARGE, Reduce, Ireduce, uniform, ROLLCALL_REDUCED, root, comm) \
    ROLLCALL_FORMS(LARGE, Allreduce, Iallreduce, uniform, ROLLCALL_REDUCED, comm) \
    ROLLCALL_FORMS(LARGE, Scan, Iscan, uniform, ROLLCALL_REDUCED, comm) \
    ROLLCALL_FORMS(LARGE, Exscan, Iexscan, uniform, ROLLCALL_REDUCED, comm) \
    ROLLCALL_FORMS(LARGE, Reduce_scatter_block, Ireduce_scatter_block, uniform, ROLLCALL_REDUCED, comm) \
    ROLLCALL_FORMS(LARGE, Reduce_scatter, Ireduce_scatter, reduce_scatter, \
        send_buffer, receive_buffer, receive_counts, type, operation, comm) \
    ROLLCALL_FORMS(LARGE, Gather, Igather, gather, ROLLCALL_SENT, ROLLCALL_RECEIVED, root, comm) \
    ROLLCALL_FORMS(LARGE, Scatter, Iscatter, scatter, ROLLCALL_SENT, ROLLCALL_RECEIVED, root, comm) \
    ROLLCALL_FORMS(LARGE, Allgather, Iallgather, exchange, ROLLCALL_SENT, ROLLCALL_RECEIVED, comm) \
    ROLLCALL_FORMS(LARGE, Alltoall, Ialltoall, exchange, ROLLCALL_SENT, ROLLCALL_RECEIVED, comm) \
    ROLLCALL_FORMS(LARGE, Gatherv, Igatherv, gatherv, ROLLCALL_SENT, ROLLCALL_RECEIVED_V, root, comm) \
    ROLLCALL_FORMS(LARGE, Scatterv, Iscatterv, scatterv, ROLLCALL_SENT_V, ROLLCALL_RECEIVED, root, comm) \
    ROLLCALL_FORMS(LARGE, Allgatherv, Iallgatherv, exchangev, ROLLCALL_SENT, ROLLCALL_RECEIVED_V, comm) \
    ROLLCALL_FORMS(LARGE, Alltoallv, Ialltoallv, exchangev, ROLLCALL_SENT_V, ROLLCALL_RECEIVED_V, comm) \
    ROLLCALL_FORMS(LARGE, Alltoallw, Ialltoallw, exchangev, ROLLCALL_SENT_W, ROLLCALL_RECEIVED_W, comm) \
    ROLLCALL_FORMS(LARGE, Neighbor_allgather, Ineighbor_allgather, neighbor, ROLLCALL_SENT, ROLLCALL_RECEIVED, comm) \
    ROLLCALL_FORMS(LARGE, Neighbor_alltoall, Ineighbor_alltoall, neighbor, ROLLCALL_SENT, ROLLCALL_RECEIVED, comm) \
    ROLLCALL_FORMS(LARGE, Neighbor_allgatherv, Ineighbor_allgatherv, neighbor, \
        ROLLCALL_SENT, ROLLCALL_RECEIVED_V, comm) \
    ROLLCALL_FORMS(LARGE, Neighbor_alltoallv, Ineighbor_alltoallv, neighbor, \
        ROLLCALL_SENT_V, ROLLCALL_RECEIVED_V, comm) \
    ROLLCALL_FORMS(LARGE, Neighbor_alltoallw, Ineighbor_alltoallw, neighbor, \
        send_buffer, send_counts, unread, send_types, receive_buffer, receive_counts, unread, receive_types, comm)

#define ROLLCALL_MPI_COMMUNICATORS(ROW, LARGE) \
    ROW(Comm_dup, duplicate, collective | blocks | creates_scope, comm, new_comm) \
    ROW(Comm_dup_with_info, duplicate, collective | blocks | creates_scope, comm, info, new_comm) \
    ROW(Comm_idup, duplicate, collective | creates_scope, comm, new_comm, new_request) \
    ROW(Comm_idup_with_info, duplicate, collective | creates_scope, comm, info, new_comm, new_request) \
    ROW(Comm_create, derive, collective | blocks | creates_scope, comm, group, new_comm) \
    ROW(Comm_split, derive, collective | blocks | creates_scope, comm, color, unread, new_comm) \
    ROW(Comm_split_type, derive, collective | blocks | creates_scope, comm, unread, unread, info, new_comm) \
    ROW(Cart_create, derive, collective | blocks | creates_scope, \
        comm, dimensions, dimension_sizes, unread, unread, new_comm) \
    ROW(Cart_sub, derive, collective | blocks | creates_scope, comm, unread, new_comm) \
    ROW(Graph_create, derive, collective | blocks | creates_scope, comm, nodes, unread, unread, unread, new_comm) \
    ROW(Dist_graph_create, derive, collective | blocks | creates_scope, \
        comm, unread, unread, unread, unread, unread, info, unread, new_comm) \
    ROW(Dist_graph_create_adjacent, derive, collective | blocks | creates_scope, \
        comm, unread, unread, unread, unread, unread, unread, info, unread, new_comm) \
    ROW(Intercomm_merge, derive, collective | blocks | creates_scope, comm, unread, new_comm) \
    ROW(Intercomm_create, bridge, collective | blocks | creates_scope, comm, root, unread, unread, unread, new_comm) \
    ROW(Comm_spawn, bridge, collective | blocks | creates_scope, \
        unread, unread, unread, info, root, comm, new_comm, unread) \
    ROW(Comm_spawn_multiple, bridge, collective | blocks | creates_scope, \
        unread, unread, unread, unread, unread, root, comm, new_comm, unread) \
    ROW(Comm_accept, bridge, collective | blocks | creates_scope, unread, info, root, comm, new_comm) \
    ROW(Comm_connect, bridge, collective | blocks | creates_scope, unread, info, root, comm, new_comm) \
    ROW(Intercomm_create_from_groups, bridge, collective | blocks | creates_scope, \
        unread, unread, unread, unread, unread, info, unread, new_comm) \
    ROW(Comm_create_group, from_group, collective | blocks | creates_scope, comm, group, group_tag, new_comm) \
    ROW(Comm_create_from_group, from_group, collective | blocks | creates_scope, \
        group, group_name, info, unread, new_comm) \
    ROW(Comm_set_info, plain, collective | blocks, comm, info) \
    ROW(Comm_free, release, collective, freed_comm) \
    ROW(Comm_disconnect, close, collective | blocks, freed_comm)

#define ROLLCALL_MPI_FILES(ROW, LARGE) \
    ROW(File_open, file_open, collective | blocks | creates_scope, comm, file_name, access_mode, info, new_file) \
    ROW(File_close, close, collective | blocks, freed_file) \
    ROW(File_set_size, plain, collective | blocks, file, file_size) \
    ROW(File_preallocate, plain, collective | blocks, file, file_size) \
    ROW(File_set_info, plain, collective | blocks, file, info) \
    ROW(File_set_view, plain, collective | blocks, file, displacement, element_type, file_type, \
        representation, info) \
    ROW(File_set_atomicity, plain, collective | blocks, file, atomic) \
    ROW(File_sync, plain, collective | blocks, file) \
    ROW(File_seek_shared, plain, collective | blocks, file, offset, whence) \
    LARGE(File_read_all, plain, collective | blocks, file, ROLLCALL_DATA, status) \
    LARGE(File_write_all, plain, collective | blocks, file, ROLLCALL_DATA, status) \
    LARGE(File_read_at_all, plain, collective | blocks, file, offset, ROLLCALL_DATA, status) \
    LARGE(File_write_at_all, plain, collective | blocks, file, offset, ROLLCALL_DATA, status) \
    LARGE(File_read_ordered, plain, collective | blocks, file, ROLLCALL_DATA, status) \
    LARGE(File_write_ordered, plain, collective | blocks, file, ROLLCALL_DATA, status) \
    LARGE(File_iread_all, plain, collective, file, ROLLCALL_DATA, new_request) \
    LARGE(File_iwrite_all, plain, collective, file, ROLLCALL_DATA, new_request) \
    LARGE(File_iread_at_all, plain, collective, file, offset, ROLLCALL_DATA, new_request) \
    LARGE(File_iwrite_at_all, plain, collective, file, offset, ROLLCALL_DATA, new_request) \
    LARGE(File_read_all_begin, plain, collective | blocks, file, ROLLCALL_DATA) \
    LARGE(File_write_all_begin, plain, collective | blocks, file, ROLLCALL_DATA) \
    LARGE(File_read_at_all_begin, plain, collective | blocks, file, offset, ROLLCALL_DATA) \
    LARGE(File_write_at_all_begin, plain, collective | blocks, file, offset, ROLLCALL_DATA) \
    LARGE(File_read_ordered_begin, plain, collective | blocks, file, ROLLCALL_DATA) \
    LARGE(File_write_ordered_begin, plain, collective | blocks, file, ROLLCALL_DATA) \
    ROW(File_read_all_end, plain, collective | blocks, file, buffer, status) \
    ROW(File_write_all_end, plain, collective | blocks, file, buffer, status) \
    ROW(File_read_at_all_end, plain, collective | blocks, file, buffer, status) \
    ROW(File_write_at_all_end, plain, collective | blocks, file, buffer, status) \
    ROW(File_read_ordered_end, plain, collective | blocks, file, buffer, status) \
    ROW(File_write_ordered_end, plain, collective | blocks, file, buffer, status) \
    LARGE(File_read, local, blocks, file, ROLLCALL_DATA, status) \
    LARGE(File_write, local, blocks, file, ROLLCALL_DATA, status) \
    LARGE(File_read_at, local, blocks, file, offset, ROLLCALL_DATA, status) \
    LARGE(File_write_at, local, blocks, file, offset, ROLLCALL_DATA, status) \
    LARGE(File_read_shared, local, blocks, file, ROLLCALL_DATA, status) \
    LARGE(File_write_shared, local, blocks, file, ROLLCALL_DATA, status) \
    LARGE(File_iread, local, returns_at_once, file, ROLLCALL_DATA, new_request) \
    LARGE(File_iwrite, local, returns_at_once, file, ROLLCALL_DATA, new_request) \
    LARGE(File_iread_at, local, returns_at_once, file, offset, ROLLCALL_DATA, new_request) \
    LARGE(File_iwrite_at, local, returns_at_once, file, offset, ROLLCALL_DATA, new_request) \
    LARGE(File_iread_shared, local, returns_at_once, file, ROLLCALL_DATA, new_request) \
    LARGE(File_iwrite_shared, local, returns_at_once, file, ROLLCALL_DATA, new_request)

#define ROLLCALL_MPI_WINDOWS(ROW, LARGE) \
    LARGE(Win_create, window_create, collective | blocks | creates_scope, \
        window_base, window_size, offset_unit, info, comm, new_window) \
    LARGE(Win_allocate, window_create, collective | blocks | creates_scope, \
        window_size, offset_unit, info, comm, unread, new_window) \
    LARGE(Win_allocate_shared, window_create, collective | blocks | creates_scope, \
        window_size, offset_unit, info, comm, unread, new_window) \
    ROW(Win_create_dynamic, window_create, collective | blocks | creates_scope, info, comm, new_window) \
    ROW(Win_free, close, collective | blocks, freed_window) \
    ROW(Win_set_info, plain, collective | blocks, window, info) \
    ROW(Win_fence, plain, collective | blocks, assertion, window) \
    ROW(Win_lock, lock, blocks, lock_type, target, assertion, window) \
    ROW(Win_lock_all, lock, blocks, assertion, window) \
    ROW(Win_unlock, unlock, blocks, target, window) \
    ROW(Win_unlock_all, unlock, blocks, window) \
    ROW(Win_flush, flush, blocks, target, window) \
    ROW(Win_flush_all, flush, blocks, window) \
    ROW(Win_flush_local, flush, blocks, target, window) \
    ROW(Win_flush_local_all, flush, blocks, window) \
    ROW(Win_post, post, returns_at_once, group, assertion, window) \
    ROW(Win_start, access, blocks, group, assertion, window) \
    ROW(Win_complete, complete, blocks, window) \
    ROW(Win_wait, window_wait, blocks, window) \
    ROW(Win_test, window_wait, polls, window, flag) \
    LARGE(Put, local, returns_at_once, ROLLCALL_SENT, ROLLCALL_AT_TARGET, window) \
    LARGE(Get, local, returns_at_once, ROLLCALL_RECEIVED, ROLLCALL_AT_TARGET, window) \
    LARGE(Accumulate, local, returns_at_once, ROLLCALL_SENT, ROLLCALL_AT_TARGET, operation, window) \
    ROW(Fetch_and_op, local, returns_at_once, \
        send_buffer, receive_buffer, type, target, target_offset, operation, window) \
    ROW(Compare_and_swap, local, returns_at_once, \
        send_buffer, compare_buffer, receive_buffer, type, target, target_offset, window) \
    LARGE(Get_accumulate, local, returns_at_once, \
        ROLLCALL_SENT, ROLLCALL_RECEIVED, ROLLCALL_AT_TARGET, operation, window) \
    LARGE(Rput, local, returns_at_once, ROLLCALL_SENT, ROLLCALL_AT_TARGET, window, new_request) \
    LARGE(Rget, local, returns_at_once, ROLLCALL_RECEIVED, ROLLCALL_AT_TARGET, window, new_request) \
    LARGE(Raccumulate, local, returns_at_once, ROLLCALL_SENT, ROLLCALL_AT_TARGET, operation, window, new_request) \
    LARGE(Rget_accumulate, local, returns_at_once, \
        ROLLCALL_SENT, ROLLCALL_RECEIVED, ROLLCALL_AT_TARGET, operation, window, new_request)

#define ROLLCALL_TO ROLLCALL_SENT, destination, send_tag
#define ROLLCALL_FROM ROLLCALL_RECEIVED, source, receive_tag

#define ROLLCALL_MPI_MESSAGES(ROW, LARGE) \
    LARGE(Send, message, blocks, ROLLCALL_TO, comm) \
    LARGE(Ssend, message, blocks, ROLLCALL_TO, comm) \
    LARGE(Rsend, message, blocks, ROLLCALL_TO, comm) \
    LARGE(Bsend, buffered, returns_at_once, ROLLCALL_TO, comm) \
    LARGE(Isend, message, returns_at_once, ROLLCALL_TO, comm, new_request) \
    LARGE(Issend, message, returns_at_once, ROLLCALL_TO, comm, new_request) \
    LARGE(Irsend, message, returns_at_once, ROLLCALL_TO, comm, new_request) \
    LARGE(Ibsend, buffered, returns_at_once, ROLLCALL_TO, comm, new_request) \
    LARGE(Send_init, message, returns_at_once, ROLLCALL_TO, comm, new_persistent_request) \
    LARGE(Ssend_init, message, returns_at_once, ROLLCALL_TO, comm, new_persistent_request) \
    LARGE(Rsend_init, message, returns_at_once, ROLLCALL_TO, comm, new_persistent_request) \
    LARGE(Bsend_init, buffered, returns_at_once, ROLLCALL_TO, comm, new_persistent_request) \
    LARGE(Recv, message, blocks, ROLLCALL_FROM, comm, status) \
    LARGE(Irecv, message, returns_at_once, ROLLCALL_FROM, comm, new_request) \
    LARGE(Recv_init, message, returns_at_once, ROLLCALL_FROM, comm, new_persistent_request) \
    LARGE(Sendrecv, message, blocks, ROLLCALL_TO, ROLLCALL_FROM, comm, status) \
    LARGE(Sendrecv_replace, message, blocks, ROLLCALL_DATA, destination, send_tag, source, receive_tag, comm, status) \
    LARGE(Isendrecv, message, returns_at_once, ROLLCALL_TO, ROLLCALL_FROM, comm, new_request) \
    LARGE(Isendrecv_replace, message, returns_at_once, \
        ROLLCALL_DATA, destination, send_tag, source, receive_tag, comm, new_request) \
    ROW(Probe, probe, blocks, source, receive_tag, comm, status) \
    ROW(Iprobe, probe, polls, source, receive_tag, comm, flag, status) \
    ROW(Mprobe, message, blocks, source, receive_tag, comm, message, status) \
    ROW(Improbe, message, polls, source, receive_tag, comm, flag, message, status) \
    LARGE(Mrecv, local, blocks, ROLLCALL_RECEIVED, message, status) \
    LARGE(Imrecv, local, returns_at_once, ROLLCALL_RECEIVED, message, new_request) \
    ROW(Psend_init, local, returns_at_once, \
        send_buffer, partitions, partition_size, send_type, unread, unread, comm, info, new_persistent_request) \
    ROW(Precv_init, local, returns_at_once, \
        receive_buffer, partitions, partition_size, receive_type, unread, unread, comm, info, new_persistent_request)

#define ROLLCALL_MPI_REQUESTS(ROW, LARGE) \
    ROW(Wait, wait_all, blocks, requests, status) \
    ROW(Waitall, wait_all, blocks, request_count, requests, status) \
    ROW(Waitany, wait_any, blocks, request_count, requests, completed_index, status) \
    ROW(Waitsome, wait_any, blocks, request_count, requests, completed_count, completed_index, status) \
    ROW(Test, wait_all, polls, requests, flag, status) \
    ROW(Testall, wait_all, polls, request_count, requests, flag, status) \
    ROW(Testany, wait_any, polls, request_count, requests, completed_index, flag, status) \
    ROW(Testsome, test_some, polls, request_count, requests, completed_count, completed_index, status) \
    ROW(Request_get_status, inspect, polls, request, flag, status) \
    ROW(Start, start, returns_at_once, requests) \
    ROW(Startall, start, returns_at_once, request_count, requests) \
    ROW(Request_free, request_free, returns_at_once, requests) \
    ROW(Cancel, cancel, returns_at_once, requests)

#define ROLLCALL_MPI_LIFECYCLE(ROW, LARGE) \
    ROW(Init, init, blocks, unread, unread) \
    ROW(Init_thread, init, blocks, unread, unread, unread, unread) \
    ROW(Finalize, finalize, blocks) \
    ROW(Abort, abort, blocks, comm, error_code) \
    ROW(Session_init, session_init, blocks, info, unread, new_session) \
    ROW(Session_finalize, session_finalize, blocks, freed_session) \
    ROW(Type_free, object, returns_at_once, freed_type)

// Their large-count forms are left alone: mpi4py would call ours, on an MPI that lacks them.
#define ROLLCALL_MPI_OBJECTS(ROW, LARGE) \
    ROW(Type_contiguous, object, returns_at_once, block_count, old_type, new_type) \
    ROW(Type_vector, object, returns_at_once, block_count, block_length, unread, old_type, new_type) \
    ROW(Type_create_hvector, object, returns_at_once, block_count, block_length, unread, old_type, new_type) \
    ROW(Type_indexed, object, returns_at_once, block_count, block_lengths, displacements, old_type, new_type) \
    ROW(Type_create_hindexed, object, returns_at_once, block_count, block_lengths, displacements, old_type, new_type) \
    ROW(Type_create_indexed_block, object, returns_at_once, \
        block_count, block_length, displacements, old_type, new_type) \
    ROW(Type_create_hindexed_block, object, returns_at_once, \
        block_count, block_length, displacements, old_type, new_type) \
    ROW(Type_create_struct, object, returns_at_once, block_count, block_lengths, displacements, old_types, new_type) \
    ROW(Type_create_subarray, object, returns_at_once, \
        dimensions, dimension_sizes, subarray_sizes, subarray_starts, unread, old_type, new_type) \
    ROW(Type_create_darray, object, returns_at_once, \
        unread, unread, dimensions, unread, unread, unread, unread, unread, old_type, new_type) \
    ROW(Type_create_resized, object, returns_at_once, old_type, unread, unread, new_type) \
    ROW(Type_dup, object, returns_at_once, old_type, new_type) \
    ROW(Type_commit, object, returns_at_once, committed_type) \
    ROW(Type_get_contents, object, returns_at_once, unread, unread, unread, lent_count, unread, unread, lent_types) \
    ROW(Type_create_f90_integer, object, returns_at_once, unread, lent_type) \
    ROW(Type_create_f90_real, object, returns_at_once, unread, unread, lent_type) \
    ROW(Type_create_f90_complex, object, returns_at_once, unread, unread, lent_type) \
    ROW(File_get_view, object, returns_at_once, file, unread, lent_type, second_lent_type, unread) \
    ROW(Op_create, object, returns_at_once, unread, unread, new_operation) \
    ROW(Op_free, object, returns_at_once, freed_operation) \
    ROW(Comm_group, object, returns_at_once, comm, new_group) \
    ROW(Comm_remote_group, object, returns_at_once, comm, new_group) \
    ROW(Win_get_group, object, returns_at_once, window, new_group) \
    ROW(File_get_group, object, returns_at_once, file, new_group) \
    ROW(Group_incl, object, returns_at_once, group, member_count, member_ranks, new_group) \
    ROW(Group_excl, object, returns_at_once, group, member_count, member_ranks, new_group) \
    ROW(Group_range_incl, object, returns_at_once, group, unread, unread, new_group) \
    ROW(Group_range_excl, object, returns_at_once, group, unread, unread, new_group) \
    ROW(Group_union, object, returns_at_once, group, second_group, new_group) \
    ROW(Group_intersection, object, returns_at_once, group, second_group, new_group) \
    ROW(Group_difference, object, returns_at_once, group, second_group, new_group) \
    ROW(Group_free, object, returns_at_once, freed_group) \
    ROW(Comm_create_errhandler, object, returns_at_once, unread, unread) \
    ROW(Win_create_errhandler, object, returns_at_once, unread, unread) \
    ROW(File_create_errhandler, object, returns_at_once, unread, unread)

// Each family with the first of its numbers.
#define ROLLCALL_MPI_FAMILIES(FAMILY) \
    FAMILY(128, ROLLCALL_MPI_COLLECTIVES) \
    FAMILY(256, ROLLCALL_MPI_COMMUNICATORS) \
    FAMILY(384, ROLLCALL_MPI_FILES) \
    FAMILY(512, ROLLCALL_MPI_WINDOWS) \
    FAMILY(640, ROLLCALL_MPI_MESSAGES) \
    FAMILY(768, ROLLCALL_MPI_REQUESTS) \
    FAMILY(896, ROLLCALL_MPI_LIFECYCLE) \
    FAMILY(960, ROLLCALL_MPI_OBJECTS)

// clang-format on
