// The MPI functions that rollcall itself calls. All are local: none communicates.
#pragma once

#include "mpi/real_function.h"

namespace rollcall::mpi::query {

inline constinit RealFunction initialized{"PMPI_Initialized"};
inline constinit RealFunction finalized{"PMPI_Finalized"};
inline constinit RealFunction query_thread{"PMPI_Query_thread"};
inline constinit RealFunction error_string{"PMPI_Error_string"};
inline constinit RealFunction comm_rank{"PMPI_Comm_rank"};
inline constinit RealFunction comm_size{"PMPI_Comm_size"};
inline constinit RealFunction comm_remote_size{"PMPI_Comm_remote_size"};
inline constinit RealFunction comm_test_inter{"PMPI_Comm_test_inter"};
inline constinit RealFunction comm_group{"PMPI_Comm_group"};
inline constinit RealFunction comm_remote_group{"PMPI_Comm_remote_group"};
inline constinit RealFunction comm_create_keyval{"PMPI_Comm_create_keyval"};
inline constinit RealFunction comm_free_keyval{"PMPI_Comm_free_keyval"};
inline constinit RealFunction comm_get_attr{"PMPI_Comm_get_attr"};
inline constinit RealFunction comm_set_attr{"PMPI_Comm_set_attr"};
inline constinit RealFunction group_size{"PMPI_Group_size"};
inline constinit RealFunction group_rank{"PMPI_Group_rank"};
inline constinit RealFunction group_translate_ranks{"PMPI_Group_translate_ranks"};
inline constinit RealFunction group_free{"PMPI_Group_free"};
inline constinit RealFunction group_from_session_pset{"PMPI_Group_from_session_pset"};
inline constinit RealFunction win_get_group{"PMPI_Win_get_group"};
inline constinit RealFunction topo_test{"PMPI_Topo_test"};
inline constinit RealFunction cartdim_get{"PMPI_Cartdim_get"};
inline constinit RealFunction cart_shift{"PMPI_Cart_shift"};
inline constinit RealFunction graph_neighbors{"PMPI_Graph_neighbors"};
inline constinit RealFunction dist_graph_neighbors{"PMPI_Dist_graph_neighbors"};
inline constinit RealFunction graph_neighbors_count{"PMPI_Graph_neighbors_count"};
inline constinit RealFunction dist_graph_neighbors_count{"PMPI_Dist_graph_neighbors_count"};
inline constinit RealFunction type_size{"PMPI_Type_size_x"};
inline constinit RealFunction type_get_extent{"PMPI_Type_get_extent_x"};
inline constinit RealFunction type_get_true_extent{"PMPI_Type_get_true_extent_x"};
inline constinit RealFunction type_get_name{"PMPI_Type_get_name"};
inline constinit RealFunction type_get_envelope{"PMPI_Type_get_envelope"};
inline constinit RealFunction type_get_envelope_c{"PMPI_Type_get_envelope_c"};
inline constinit RealFunction type_get_contents{"PMPI_Type_get_contents"};
inline constinit RealFunction type_get_contents_c{"PMPI_Type_get_contents_c"};
inline constinit RealFunction type_free{"PMPI_Type_free"};

}  // namespace rollcall::mpi::query
