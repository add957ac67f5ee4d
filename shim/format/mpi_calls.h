// The table of MPI calls. A call's number in the log is its row, so rows are only ever added at a family's end.
//
// A row is X(name, number of arguments, shape, arguments). L in place of X says that MPI-4 has a large-count
// form, name_c. Each argument is one letter:
//
//   c f w  the communicator, file or window      C F W  a pointer to the one being freed     >  the new one
//   b n t  send buffer, count and type           B m u  receive buffer, count and type
//   N D T  send counts, displacements, types     M E U  receive counts, displacements, types
//   r      root                                  o      reduction operation
//   d g    destination and its tag               s h    source and its tag
//   x z y  an int, an offset and a string that must agree                 v  a flag that must agree
//   q p    the request made: active, persistent  k Q    how many requests, and where they are
//   S      status or statuses                    ?      the flag of a call that does not wait
//   i j    completed index or indices, how many  e      matched message
//   G a    group, assertion                      l      a size that is wider in the large-count form
//   _      not looked at
#pragma once

// clang-format off

// A collective's blocking, nonblocking and persistent forms.
#define ROLLCALL_FORMS(X, name, iname, n, n1, n2, shape, arguments) \
    X(name, n, shape, arguments) X(iname, n1, shape, arguments "q") X(name##_init, n2, shape, arguments "_p")

#define ROLLCALL_MPI_COLLECTIVES(X, L) \
    ROLLCALL_FORMS(X, Barrier, Ibarrier, 1, 2, 3, plain, "c") \
    ROLLCALL_FORMS(L, Bcast, Ibcast, 5, 6, 7, uniform, "_ntrc") \
    ROLLCALL_FORMS(L, Reduce, Ireduce, 7, 8, 9, uniform, "__ntorc") \
    ROLLCALL_FORMS(L, Allreduce, Iallreduce, 6, 7, 8, uniform, "__ntoc") \
    ROLLCALL_FORMS(L, Scan, Iscan, 6, 7, 8, uniform, "__ntoc") \
    ROLLCALL_FORMS(L, Exscan, Iexscan, 6, 7, 8, uniform, "__ntoc") \
    ROLLCALL_FORMS(L, Reduce_scatter_block, Ireduce_scatter_block, 6, 7, 8, uniform, "__ntoc") \
    ROLLCALL_FORMS(L, Reduce_scatter, Ireduce_scatter, 6, 7, 8, reduce_scatter, "__Ntoc") \
    ROLLCALL_FORMS(L, Gather, Igather, 8, 9, 10, gather, "bntBmurc") \
    ROLLCALL_FORMS(L, Scatter, Iscatter, 8, 9, 10, scatter, "bntBmurc") \
    ROLLCALL_FORMS(L, Allgather, Iallgather, 7, 8, 9, exchange, "bntBmuc") \
    ROLLCALL_FORMS(L, Alltoall, Ialltoall, 7, 8, 9, exchange, "bntBmuc") \
    ROLLCALL_FORMS(L, Gatherv, Igatherv, 9, 10, 11, gatherv, "bntBMEurc") \
    ROLLCALL_FORMS(L, Scatterv, Iscatterv, 9, 10, 11, scatterv, "bNDtBmurc") \
    ROLLCALL_FORMS(L, Allgatherv, Iallgatherv, 8, 9, 10, exchangev, "bntBMEuc") \
    ROLLCALL_FORMS(L, Alltoallv, Ialltoallv, 9, 10, 11, exchangev, "bNDtBMEuc") \
    ROLLCALL_FORMS(L, Alltoallw, Ialltoallw, 9, 10, 11, exchangev, "bNDTBMEUc") \
    ROLLCALL_FORMS(L, Neighbor_allgather, Ineighbor_allgather, 7, 8, 9, neighbor, "_n__m_c") \
    ROLLCALL_FORMS(L, Neighbor_alltoall, Ineighbor_alltoall, 7, 8, 9, neighbor, "_n__m_c") \
    ROLLCALL_FORMS(L, Neighbor_allgatherv, Ineighbor_allgatherv, 8, 9, 10, neighbor, "_n__ME_c") \
    ROLLCALL_FORMS(L, Neighbor_alltoallv, Ineighbor_alltoallv, 9, 10, 11, neighbor, "_ND__ME_c") \
    ROLLCALL_FORMS(L, Neighbor_alltoallw, Ineighbor_alltoallw, 9, 10, 11, neighbor, "_N___M__c")

#define ROLLCALL_MPI_COMMUNICATORS(X, L) \
    X(Comm_dup, 2, duplicate, "c>") \
    X(Comm_dup_with_info, 3, duplicate, "c_>") \
    X(Comm_idup, 3, duplicate, "c>q") \
    X(Comm_idup_with_info, 4, duplicate, "c_>q") \
    X(Comm_create, 3, derive, "c_>") \
    X(Comm_split, 4, derive, "c__>") \
    X(Comm_split_type, 5, derive, "c___>") \
    X(Cart_create, 6, derive, "cx___>") \
    X(Cart_sub, 3, derive, "c_>") \
    X(Graph_create, 6, derive, "cx___>") \
    X(Dist_graph_create, 9, derive, "c_______>") \
    X(Dist_graph_create_adjacent, 10, derive, "c________>") \
    X(Intercomm_merge, 3, derive, "c_>") \
    X(Intercomm_create, 6, bridge, "cr___>") \
    X(Comm_spawn, 8, bridge, "____rc>_") \
    X(Comm_spawn_multiple, 9, bridge, "_____rc>_") \
    X(Comm_accept, 5, bridge, "__rc>") \
    X(Comm_connect, 5, bridge, "__rc>") \
    X(Intercomm_create_from_groups, 8, bridge, "_______>") \
    X(Comm_create_group, 4, from_group, "cGg>") \
    X(Comm_create_from_group, 5, from_group, "Gy__>") \
    X(Comm_set_info, 2, plain, "c_") \
    X(Comm_free, 1, release, "C") \
    X(Comm_disconnect, 1, close, "C")

#define ROLLCALL_MPI_FILES(X, L) \
    X(File_open, 5, file_open, "cyx_>") \
    X(File_close, 1, close, "F") \
    X(File_set_size, 2, plain, "fz") \
    X(File_preallocate, 2, plain, "fz") \
    X(File_set_info, 2, plain, "f_") \
    X(File_set_view, 6, plain, "f___y_") \
    X(File_set_atomicity, 2, plain, "fv") \
    X(File_sync, 1, plain, "f") \
    X(File_seek_shared, 3, plain, "fzx") \
    L(File_read_all, 5, plain, "f_n__") \
    L(File_write_all, 5, plain, "f_n__") \
    L(File_read_at_all, 6, plain, "f__n__") \
    L(File_write_at_all, 6, plain, "f__n__") \
    L(File_read_ordered, 5, plain, "f_n__") \
    L(File_write_ordered, 5, plain, "f_n__") \
    L(File_iread_all, 5, plain, "f_n_q") \
    L(File_iwrite_all, 5, plain, "f_n_q") \
    L(File_iread_at_all, 6, plain, "f__n_q") \
    L(File_iwrite_at_all, 6, plain, "f__n_q") \
    L(File_read_all_begin, 4, plain, "f_n_") \
    L(File_write_all_begin, 4, plain, "f_n_") \
    L(File_read_at_all_begin, 5, plain, "f__n_") \
    L(File_write_at_all_begin, 5, plain, "f__n_") \
    L(File_read_ordered_begin, 4, plain, "f_n_") \
    L(File_write_ordered_begin, 4, plain, "f_n_") \
    X(File_read_all_end, 3, plain, "f__") \
    X(File_write_all_end, 3, plain, "f__") \
    X(File_read_at_all_end, 3, plain, "f__") \
    X(File_write_at_all_end, 3, plain, "f__") \
    X(File_read_ordered_end, 3, plain, "f__") \
    X(File_write_ordered_end, 3, plain, "f__") \
    L(File_read, 5, local, "f_n__") \
    L(File_write, 5, local, "f_n__") \
    L(File_read_at, 6, local, "f__n__") \
    L(File_write_at, 6, local, "f__n__") \
    L(File_read_shared, 5, local, "f_n__") \
    L(File_write_shared, 5, local, "f_n__") \
    L(File_iread, 5, local, "f_n_q") \
    L(File_iwrite, 5, local, "f_n_q") \
    L(File_iread_at, 6, local, "f__n_q") \
    L(File_iwrite_at, 6, local, "f__n_q") \
    L(File_iread_shared, 5, local, "f_n_q") \
    L(File_iwrite_shared, 5, local, "f_n_q")

#define ROLLCALL_MPI_WINDOWS(X, L) \
    L(Win_create, 6, window_create, "__l_c>") \
    L(Win_allocate, 6, window_create, "_l_c_>") \
    L(Win_allocate_shared, 6, window_create, "_l_c_>") \
    X(Win_create_dynamic, 3, window_create, "_c>") \
    X(Win_free, 1, close, "W") \
    X(Win_set_info, 2, plain, "w_") \
    X(Win_fence, 2, plain, "aw") \
    X(Win_lock, 4, lock, "xdaw") \
    X(Win_lock_all, 2, lock, "aw") \
    X(Win_unlock, 2, unlock, "dw") \
    X(Win_unlock_all, 1, unlock, "w") \
    X(Win_flush, 2, flush, "dw") \
    X(Win_flush_all, 1, flush, "w") \
    X(Win_flush_local, 2, flush, "dw") \
    X(Win_flush_local_all, 1, flush, "w") \
    X(Win_post, 3, post, "G_w") \
    X(Win_start, 3, access, "G_w") \
    X(Win_complete, 1, complete, "w") \
    X(Win_wait, 1, window_wait, "w") \
    X(Win_test, 2, window_wait, "w?") \
    L(Put, 8, local, "_n___m_w") \
    L(Get, 8, local, "_n___m_w") \
    L(Accumulate, 9, local, "_n___m__w") \
    X(Fetch_and_op, 7, local, "______w") \
    X(Compare_and_swap, 7, local, "______w") \
    L(Get_accumulate, 12, local, "_n__m___l__w") \
    L(Rput, 9, local, "_n___m_wq") \
    L(Rget, 9, local, "_n___m_wq") \
    L(Raccumulate, 10, local, "_n___m__wq")

#define ROLLCALL_MPI_MESSAGES(X, L) \
    L(Send, 6, message, "_n_dgc") \
    L(Ssend, 6, message, "_n_dgc") \
    L(Rsend, 6, message, "_n_dgc") \
    L(Bsend, 6, buffered, "_n_dgc") \
    L(Isend, 7, message, "_n_dgcq") \
    L(Issend, 7, message, "_n_dgcq") \
    L(Irsend, 7, message, "_n_dgcq") \
    L(Ibsend, 7, buffered, "_n_dgcq") \
    L(Send_init, 7, message, "_n_dgcp") \
    L(Ssend_init, 7, message, "_n_dgcp") \
    L(Rsend_init, 7, message, "_n_dgcp") \
    L(Bsend_init, 7, buffered, "_n_dgcp") \
    L(Recv, 7, message, "_m_shcS") \
    L(Irecv, 7, message, "_m_shcq") \
    L(Recv_init, 7, message, "_m_shcp") \
    L(Sendrecv, 12, message, "_n_dg_m_shcS") \
    L(Sendrecv_replace, 9, message, "_n_dgshcS") \
    L(Isendrecv, 12, message, "_n_dg_m_shcq") \
    L(Isendrecv_replace, 9, message, "_n_dgshcq") \
    X(Probe, 4, probe, "shcS") \
    X(Iprobe, 5, probe, "shc?S") \
    X(Mprobe, 5, message, "shceS") \
    X(Improbe, 6, message, "shc?eS") \
    L(Mrecv, 5, local, "_m___") \
    L(Imrecv, 5, local, "_m__q") \
    X(Psend_init, 9, local, "______c_p") \
    X(Precv_init, 9, local, "______c_p")

#define ROLLCALL_MPI_REQUESTS(X, L) \
    X(Wait, 2, wait_all, "QS") \
    X(Waitall, 3, wait_all, "kQS") \
    X(Waitany, 4, wait_any, "kQiS") \
    X(Waitsome, 5, wait_any, "kQjiS") \
    X(Test, 3, wait_all, "Q?S") \
    X(Testall, 4, wait_all, "kQ?S") \
    X(Testany, 5, wait_any, "kQi?S") \
    X(Testsome, 5, test_some, "kQjiS") \
    X(Request_get_status, 3, inspect, "_?_") \
    X(Start, 1, start, "Q") \
    X(Startall, 2, start, "kQ") \
    X(Request_free, 1, request_free, "Q") \
    X(Cancel, 1, cancel, "Q")

#define ROLLCALL_MPI_LIFECYCLE(X, L) \
    X(Init, 2, init, "__") \
    X(Init_thread, 4, init, "____") \
    X(Finalize, 0, finalize, "") \
    X(Abort, 2, abort, "_x") \
    X(Session_init, 3, session_init, "__>") \
    X(Session_finalize, 1, session_finalize, "_") \
    X(Type_free, 1, type_free, "_")

// clang-format on
