// The families of shapes that the report treats alike.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "model/vocabulary.h"

namespace rollcall::model {

template <class Enum>
constexpr bool is_one_of(Enum value, std::initializer_list<Enum> these) {
    return std::ranges::find(these, value) != these.end();
}

// A collective in which every rank's share of the data is alike.
constexpr bool has_equal_shares(Shape shape) {
    return is_one_of(shape, {Shape::uniform, Shape::reduce_scatter, Shape::gather, Shape::scatter, Shape::exchange});
}

// A collective in which sizes may differ from pair to pair. An exchange's do on an intercommunicator.
constexpr bool may_have_share(Shape shape) {
    return is_one_of(shape, {Shape::gatherv, Shape::scatterv, Shape::exchangev, Shape::neighbor, Shape::exchange});
}

// Waits for requests, or tests them.
constexpr bool awaits_requests(Shape shape) {
    return is_one_of(shape, {Shape::wait_all, Shape::wait_any, Shape::test_some, Shape::inspect});
}

// Waits for the other side of a window's post, start, complete and wait.
constexpr bool awaits_epoch(Shape shape) {
    return is_one_of(shape, {Shape::access, Shape::complete, Shape::window_wait});
}

// May have to wait for a window's lock.
constexpr bool awaits_lock(Shape shape) { return is_one_of(shape, {Shape::lock, Shape::unlock, Shape::flush}); }

// Makes a communicator, MPI file or window out of a communicator.
constexpr bool creates_scope(Shape shape) {
    return is_one_of(shape, {Shape::duplicate, Shape::derive, Shape::file_open, Shape::window_create, Shape::nc_open});
}

// Closes a scope together with its other ranks.
constexpr bool closes_together(Shape shape) {
    return is_one_of(shape, {Shape::close, Shape::h5_close, Shape::nc_close});
}

// Is given a file by name.
constexpr bool takes_file_name(Shape shape) {
    return is_one_of(shape, {Shape::file_open, Shape::h5_file_open, Shape::h5_file_delete, Shape::nc_open});
}

// The text of such a call is the path of a file.
constexpr bool text_is_file(Shape shape) {
    return takes_file_name(shape) || is_one_of(shape, {Shape::h5_close, Shape::nc_close});
}

// Is the start of opening a file on a communicator.
constexpr bool starts_parallel_open(Shape shape) {
    return is_one_of(shape, {Shape::h5_set_communicator, Shape::h5_file_open, Shape::file_open, Shape::nc_open});
}

// Programs make such calls on their way out, whatever sent them there.
constexpr bool winds_down(Shape shape) {
    return closes_together(shape) ||
           is_one_of(shape, {Shape::release, Shape::finalize, Shape::abort, Shape::h5_library_close});
}

}  // namespace rollcall::model
