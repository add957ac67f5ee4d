// Has the compiler hold rows of the call tables against the real declarations. test_headers.py includes the stack's
// headers, then this, and names each function that both they and a table have.
#pragma once

#include <type_traits>
#include <utility>

#include "format/calls.h"

namespace rollcall::declarations {

// `const` makes no difference.
template <class T>
struct Plain {
    using type = std::remove_const_t<T>;
};
template <class T>
struct Plain<T*> {
    using type = typename Plain<std::remove_const_t<T>>::type*;
};

template <class T, class... Allowed>
constexpr bool is = (std::is_same_v<typename Plain<T>::type, typename Plain<Allowed>::type> || ...);

// A wrapper passes each argument on in one integer register.
template <class T>
constexpr bool is_word = std::is_pointer_v<T> || ((std::is_integral_v<T> || std::is_enum_v<T>) && sizeof(T) <= 8);

template <class T>
consteval bool suits_mpi(Arg role, bool large) {
    using enum Arg;
    const auto among = [role](auto... roles) { return ((role == roles) || ...); };
    if (among(comm)) return is<T, MPI_Comm>;
    if (among(file)) return is<T, MPI_File>;
    if (among(window)) return is<T, MPI_Win>;
    if (among(group)) return is<T, MPI_Group>;
    if (among(Arg::info)) return is<T, MPI_Info>;
    if (among(new_comm, freed_comm)) return is<T, MPI_Comm*>;
    if (among(new_file, freed_file)) return is<T, MPI_File*>;
    if (among(new_window, freed_window)) return is<T, MPI_Win*>;
    if (among(new_session, freed_session)) return std::is_pointer_v<T>;
    if (among(buffer, send_buffer, receive_buffer, compare_buffer, window_base)) return is<T, void*>;
    if (among(partition_size)) return is<T, MPI_Count>;
    if (among(partitions, color)) return is<T, int>;
    if (among(dimension_sizes)) return is<T, int*>;
    if (among(count, send_count, receive_count, target_count)) return large ? is<T, MPI_Count> : is<T, int>;
    if (among(offset_unit)) return large ? is<T, MPI_Aint> : is<T, int>;
    if (among(send_counts, receive_counts)) return large ? is<T, MPI_Count*> : is<T, int*>;
    if (among(send_offsets, receive_offsets)) return large ? is<T, MPI_Aint*> : is<T, int*>;
    if (among(type, send_type, receive_type, target_type)) return is<T, MPI_Datatype>;
    if (among(send_types, receive_types, freed_type)) return is<T, MPI_Datatype*>;
    if (among(target_offset, window_size)) return is<T, MPI_Aint>;
    if (among(operation)) return is<T, MPI_Op>;
    if (among(file_size, offset)) return is<T, MPI_Offset>;
    if (among(group_name, file_name, representation)) return is<T, char*>;
    if (among(new_request, new_persistent_request, requests)) return is<T, MPI_Request*>;
    if (among(request)) return is<T, MPI_Request>;
    if (among(flag, completed_count, completed_index)) return is<T, int*>;
    if (among(status)) return is<T, MPI_Status*>;
    if (among(message)) return is<T, MPI_Message*>;
    return among(root, destination, send_tag, source, receive_tag, target, group_tag, dimensions, nodes, access_mode,
                 whence, atomic, assertion, lock_type, error_code, request_count) &&
           is<T, int>;
}

#ifdef H5_VERS_MAJOR
template <class T>
consteval bool suits_hdf5(Arg role) {
    using enum Arg;
    const auto among = [role](auto... roles) { return ((role == roles) || ...); };
    if (among(location, second_location, datatype, dataspace, memory_space, file_space, creation_list, access_list,
              transfer_list)) {
        return is<T, hid_t>;
    }
    if (among(name, second_name, attribute, second_text, text)) return is<T, char*>;
    if (among(location_count)) return is<T, std::size_t>;
    if (among(locations)) return is<T, hid_t*>;
    if (among(flags)) return is<T, unsigned> || std::is_enum_v<T>;
    if (among(Arg::index)) return is<T, hsize_t>;
    if (among(extent)) return is<T, hsize_t*>;
    if (among(values, callback_data)) return is<T, void*>;
    if (among(callback)) return std::is_function_v<std::remove_pointer_t<T>>;
    return among(comm, Arg::info) && suits_mpi<T>(role, false);
}
#else
template <class T>
consteval bool suits_hdf5(Arg /*role*/) {
    return false;
}
#endif

template <class T>
consteval bool suits(const CallInfo& row, std::size_t& place, bool large) {
    // HDF5's token is two words, and has two roles.
    if (std::is_class_v<T> && sizeof(T) == 16)
        return row.parameters[place++] == Arg::unread && row.parameters[place++] == Arg::unread;
    const Arg role = row.parameters[place++];
    return is_word<T> &&
           (role == Arg::unread || (row.api == Api::mpi ? suits_mpi<T>(role, large) : suits_hdf5<T>(role)));
}

template <class Result, class... Types>
consteval bool fits(Call call, bool large, std::type_identity<Result(Types...)> /*declared*/) {
    const CallInfo& row = rollcall::info(call);
    std::size_t place = 0;
    // A wrapper reads the sign of the result from as many bits as its row says that it has.
    const bool result_suits =
        row.has(Trait::returns_id) ? sizeof(Result) == 8 : sizeof(Result) == 4 || row.shape == Shape::h5_inquire;
    return (suits<Types>(row, place, large) && ...) && place == row.parameters.size() && result_suits;
}

}  // namespace rollcall::declarations

#define ROLLCALL_CHECK(function, row, large)                                                                          \
    static_assert(rollcall::declarations::fits(rollcall::Call::row, large, std::type_identity<decltype(function)>()), \
                  #function);
