// The words in which a table describes a call: its library, its shape, its traits and the roles of its parameters.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>

namespace rollcall {

enum class Api : std::uint8_t { none, mpi, hdf5, netcdf, pnetcdf };

// What the wrapper does. Calls of one shape share one body, and the rules treat them alike.
enum class Shape : std::uint8_t {
    unknown,
    // MPI collectives
    plain,    // no data that must agree
    uniform,  // one count and type on every rank
    reduce_scatter,
    gather,
    scatter,
    exchange,
    gatherv,
    scatterv,
    exchangev,
    neighbor,
    // MPI scopes
    duplicate,
    derive,  // a communicator over some or all of the parent's ranks
    bridge,  // an intercommunicator, whose other side has another parent
    from_group,
    file_open,
    window_create,
    release,  // frees a scope without waiting for anyone
    close,
    // MPI windows
    lock,
    unlock,
    flush,
    post,
    access,
    complete,
    window_wait,
    // MPI messages and requests
    local,  // waits for no other rank that the logs could name
    message,
    buffered,
    probe,
    wait_all,
    wait_any,
    test_some,
    inspect,
    start,
    request_free,
    cancel,
    // MPI's lifetime
    init,
    finalize,
    abort,
    session_init,
    session_finalize,
    type_free,
    // HDF5
    h5_file_open,
    h5_file_delete,
    h5_reopen,
    h5_flush,
    h5_create,
    h5_commit,
    h5_change,
    h5_open,
    h5_inquire,
    h5_iterate,
    h5_read,
    h5_write,
    h5_close,
    h5_file_id,
    h5_set_communicator,
    h5_copy_list,
    h5_library_open,
    h5_library_close,
    // netCDF and PnetCDF
    nc_open,
    nc_close,
    nc_mode,  // enters or leaves define mode, or independent mode
    nc_sync,
    nc_define,
    nc_attribute,
    nc_access,  // chooses independent or collective access
    nc_write,
    nc_read,
    nc_wait,
    nc_inquire,
};

enum class Trait : std::uint8_t {
    returns_at_once = 0,
    blocks = 1,         // it may wait for another rank, or for storage
    polls = 2,          // it only asks whether something has happened
    collective = 4,     // every rank of its scope makes it; in HDF5, whatever the file's and the call's properties
    creates_scope = 8,  // it makes a communicator, file or window
    returns_id = 16,    // HDF5: its result is an identifier, not a status
    variant = 32,       // the nonblocking, persistent or Fortran form of the row above
};

constexpr Trait operator|(Trait a, Trait b) {
    return static_cast<Trait>(static_cast<std::uint8_t>(a) | static_cast<std::uint8_t>(b));
}

// What a parameter means. tests/declarations has the C type of each.
enum class Arg : std::uint8_t {
    unread,  // rollcall only passes it on

    // MPI: what the call is made on, makes or frees
    comm,
    file,
    window,
    group,
    info,
    new_comm,
    new_file,
    new_window,
    new_session,
    freed_comm,
    freed_file,
    freed_window,
    freed_session,
    freed_type,
    // MPI: data. A call with one buffer for both directions has the first three.
    buffer,
    count,
    type,
    send_buffer,
    send_count,
    send_type,
    send_counts,
    send_offsets,
    send_types,
    receive_buffer,
    receive_count,
    receive_type,
    receive_counts,
    receive_offsets,
    receive_types,
    target_offset,
    target_count,
    target_type,
    compare_buffer,
    partitions,
    partition_size,  // in elements
    window_base,
    window_size,
    offset_unit,
    // MPI: who takes part
    root,
    destination,
    send_tag,
    source,
    receive_tag,
    target,
    group_tag,
    group_name,
    // MPI: settings
    operation,
    color,
    dimensions,
    dimension_sizes,
    nodes,
    file_name,
    access_mode,
    file_size,
    offset,
    whence,
    representation,
    atomic,
    assertion,
    lock_type,
    error_code,
    // MPI: requests and results
    new_request,
    new_persistent_request,
    request,  // by value
    request_count,
    requests,
    flag,
    completed_count,
    completed_index,
    status,
    message,

    // HDF5
    location,
    location_count,
    locations,
    name,             // under `location`
    second_location,  // the source of a copy or hard link, or the destination of a move
    second_name,
    attribute,
    second_text,  // an attribute's new name, or the object that an external link points to
    text,         // a link's target, or a comment
    datatype,
    dataspace,
    memory_space,
    file_space,
    creation_list,
    access_list,
    transfer_list,
    flags,  // of a file, or the kind of a link
    index,
    extent,
    values,
    callback,
    callback_data,

    // netCDF and PnetCDF, which also use HDF5's names, flags and values
    fortran_comm,
    ncid,
    varid,
    dimid,
    new_ncid,
    new_varid,  // of what the call defines, or finds by name
    new_dimid,
    found_name,
    xtype,
    length,
    ndims,
    dimids,
    chunk_sizes,
    fill_value,
    setting,  // an int that must agree; a row may have several
    size_setting,

    limit,
};

class Parameters {
  public:
    static constexpr std::size_t most = 12;

    constexpr Parameters() = default;
    constexpr Parameters(std::initializer_list<Arg> roles) : size_(static_cast<std::uint8_t>(roles.size())) {
        std::ranges::copy(roles, roles_.begin());
        for (std::size_t place = size_; place-- > 0;)
            from_end_[static_cast<std::size_t>(roles_[place])] = size_ - place;
    }

    [[nodiscard]] constexpr std::size_t size() const { return size_; }
    [[nodiscard]] constexpr Arg operator[](std::size_t place) const { return roles_[place]; }
    // `size()` if no parameter has the role.
    [[nodiscard]] constexpr std::size_t place_of(Arg role) const {
        return size_ - from_end_[static_cast<std::size_t>(role)];
    }

  private:
    std::array<Arg, most> roles_{};
    std::array<std::uint8_t, static_cast<std::size_t>(Arg::limit)> from_end_{};  // by role
    std::uint8_t size_ = 0;
};

}  // namespace rollcall
