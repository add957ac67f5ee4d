// Advice by kind of call.
#include "wording/advice.h"

#include "model/words.h"
#include "wording/netcdf.h"

namespace rollcall::wording {

std::string advice_for_lone_call(const model::Entry& record, bool from_python) {
    const Shape shape = info(record.programs_call()).shape;
    const std::string call = model::call_name(record);
    if (opens_parallel_file(record)) {
        return fmt::format(
            "Opening a parallel file is collective over the whole communicator. Open it on every rank, or give this "
            "open a communicator of only the ranks that make it: {} for one rank alone.",
            from_python ? "MPI_COMM_SELF (comm=MPI.COMM_SELF)" : "MPI_COMM_SELF");
    }
    if (is_netcdf(record.programs_call())) {
        // A transfer's own reads of metadata are collective, whatever the access.
        const bool transfers = model::is_one_of(shape, {Shape::nc_write, Shape::nc_read});
        const bool knows_access = is_hdf5(record.call) || info(record.call).api == Api::netcdf;
        return transfers && knows_access && !record.collective_mode
                   ? advice_for_hidden_collective(record.programs_call())
                   : advice_for_lone_netcdf_call(record.programs_call(), from_python);
    }
    if (record.allocates) {
        return "A dataset that was created without data has no storage yet. Opening it in a writable parallel file "
               "allocates the storage, and that is collective. Open these datasets on every rank, in the same order, "
               "or create them with their storage (write to them, or set the allocation time to early).";
    }
    switch (shape) {
        case Shape::h5_read:
        case Shape::h5_write:
            return fmt::format(
                "In collective mode every rank must call {} equally often, with an empty selection if it has no "
                "data.{}",
                call,
                from_python ? " h5py makes no call for an empty slice, and several when it broadcasts a value over a "
                              "slice. Give every rank an array of its slice's shape, and on a rank with nothing use "
                              "dataset.id.write (or read) with select_none()."
                            : "");
        case Shape::h5_open:
        case Shape::h5_inquire:
        case Shape::h5_iterate:
            return "Metadata reads are collective here (H5Pset_all_coll_metadata_ops, which netCDF-4 turns on), so "
                   "every rank must make the same opens and look-ups in the same order. Do so, or leave that property "
                   "off.";
        case Shape::derive:
            return fmt::format(
                "Every rank of the parent communicator must call {}, even one that will not be in the result. In a "
                "split, such a rank gives MPI_UNDEFINED as its colour.",
                call);
        case Shape::window_create:
            return fmt::format("Every rank of the communicator must call {}. One that shares no memory gives size 0.",
                               call);
        case Shape::h5_copy_list:
            return fmt::format(
                "A file access list holds a duplicate of its communicator, so {} is collective. Call it on every rank.",
                call);
        default:
            break;
    }
    if (is_hdf5(record.call)) {
        return fmt::format(
            "{} changes the file's structure, so every rank must call it, with the same arguments and in the same "
            "order. If only one rank knows them, broadcast them first.",
            call);
    }
    return fmt::format(
        "Every rank must call {} equally often and in the same order. Look for a condition, a loop bound or an "
        "early return that depends on the rank or on its own data.",
        call);
}

}  // namespace rollcall::wording
