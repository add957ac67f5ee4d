// The words for files that a job left wrong, or read too early.
#include "wording/files.h"

#include "wording/describe.h"
#include "wording/rows.h"

namespace rollcall::wording {
namespace {

std::string index_words(const Axis& axis) {
    if (axis.size() == 1) return std::to_string(axis.start);
    std::string range = fmt::format("{}-{}", axis.start, axis.end() - 1);
    if (axis.count == 1) return range;
    return range + (axis.block == 1 ? fmt::format(" step {}", axis.stride)
                                    : fmt::format(" ({} in every {})", axis.block, axis.stride));
}

// "elements 0-3", "elements [2, 0-7]", "bytes 0-4095"
std::string part_words(const Store& store, const Slab& part) {
    std::vector<std::string> axes;
    for (const Axis& axis : std::span(part).first(store.dimensions)) axes.push_back(index_words(axis));
    const std::string indexes = axes.size() == 1 ? axes.front() : fmt::format("[{}]", fmt::join(axes, ", "));
    return fmt::format("{}{} {}", store.in_bytes ? "byte" : "element", format::size_of(part) == 1 ? "" : "s", indexes);
}

std::string common_words(const Store& store, const facts::Common& common) {
    return (common.size < format::size_of(common.bounds) ? "some of " : "") + part_words(store, common.bounds);
}

std::string store_words(const Store& store) {
    if (store.in_bytes) return store.file;
    return (store.dataset.empty() ? "a dataset" : store.dataset) + " in " + store.file;
}

std::string holes_words(const facts::Overlap& overlap) {
    if (overlap.holes.empty()) return {};
    const std::size_t more = overlap.holes.size() - 1;
    return fmt::format(", and no rank wrote {}{}", part_words(overlap.store, overlap.holes.front()),
                       more > 0 ? " or " + counted(more, "other part") : "");
}

// What makes one rank's write come before another's access.
const char* ordering_words(const Store& store, Call call) {
    if (store.in_bytes) return "MPI_File_sync, MPI_Barrier and MPI_File_sync";
    return is_netcdf(call) ? "nc_sync and MPI_Barrier" : "H5Fflush and MPI_Barrier";
}

std::string overlap_advice(const Context& context, const facts::Overlap& overlap) {
    using Values = facts::Overlap::Values;
    std::string advice =
        overlap.values == Values::same
            ? "Their values seem to be the same, so this is harmless if the rest is meant to stay empty."
            : "Nothing orders these writes, so which rank's values the file keeps is left to chance.";
    if (overlap.may_be_ordered) {
        advice = "One line wrote both, with no collective between them. Even if a message orders them, one is lost.";
    }
    if (overlap.values == Values::unknown) advice += " The values could not be compared.";
    if (overlap.is_whole) {
        return advice + (context.from_python && !is_netcdf(overlap.call)
                             ? " Give each rank a slice of its own, or let one rank write. `file[name] = values` and "
                               "`data=values` write the whole dataset on every rank."
                             : " Select a part of the dataset for each rank, or let one rank write.");
    }
    if (overlap.would_fit) {
        return advice +
               " The sizes of the writes add up to the whole, so look at how each rank's offset is worked "
               "out. MPI_Exscan gives offsets from sizes.";
    }
    return advice + " Give each rank a part of its own. If one write is meant to replace another, put " +
           ordering_words(overlap.store, overlap.call) + " between them.";
}

std::string loss_advice(const facts::LostWrite& lost) {
    using Cause = facts::LostWrite::Cause;
    // A slip in a subtraction gives a small number.
    const bool overflowed = lost.number < -(1 << 24) && lost.number >= INT32_MIN;
    switch (lost.cause) {
        case Cause::negative_count:
            if (!overflowed) return fmt::format("The count was {}, and must not be negative. ", lost.number);
            return fmt::format(
                "The count was {}, which is what {} becomes in an int. Write it in pieces, count in a larger datatype "
                "(MPI_Type_contiguous), or use MPI-4's {}_c. ",
                lost.number, static_cast<std::uint32_t>(lost.number), call_name(lost.call));
        case Cause::negative_offset:
            if (!overflowed) return fmt::format("The offset was {}, and must not be negative. ", lost.number);
            return fmt::format(
                "The offset was {}, as comes of a product that overflowed an int. Work it out in MPI_Offset. ",
                lost.number);
        case Cause::storage:
            return "The disk or the quota may be full, or the file may have reached a limit on its size. ";
        case Cause::read_only:
            return "The file was opened for reading only. ";
        case Cause::selection:
            return "The selection must lie within the dataset's present extent, and have as many elements as the one "
                   "in memory. ";
        case Cause::unknown:
            break;
    }
    return {};
}

}  // namespace

Text describe(const Context& context, const facts::Overlap& overlap) {
    const std::string who = overlap.ranks.words();
    const char* values = overlap.values == facts::Overlap::Values::different ? " with different values" : "";
    const std::string summary =
        overlap.is_whole
            ? fmt::format("{} each wrote all of {}{}", who, store_words(overlap.store), values)
            : fmt::format("{} overlap in {}: {} wrote {}{}{}{}", who, store_words(overlap.store),
                          overlap.ranks.size() == 2 ? "both" : "all", common_words(overlap.store, overlap.common),
                          values, holes_words(overlap), overlap.elsewhere ? "; there are other overlaps too" : "");
    return {summary, overlap_advice(context, overlap)};
}

Text describe(const Context&, const facts::UnorderedRead& read) {
    const std::string what = fmt::format("rank {} read {} of {}, which rank {} wrote", read.reader,
                                         common_words(read.store, read.common), store_words(read.store), read.writer);
    if (!read.store.in_bytes) {
        return {
            what + ", with nothing to order the two",
            fmt::format("The read may return what was there before. Put {} between the write and the read, on every "
                        "rank, or close the file and open it again.",
                        ordering_words(read.store, read.call))};
    }
    return {what + (read.after_one_sync ? ", with only one MPI_File_sync between them"
                                        : ", with no MPI_File_sync between them"),
            "The read may return what was there before: a barrier alone does not empty a file system's caches, and a "
            "sync alone waits for no other rank. Call MPI_File_sync, MPI_Barrier and MPI_File_sync between them, or "
            "close the file and open it again."};
}

Text describe(const Context&, const facts::LostWrite& lost) {
    const std::string file = lost.file.empty() ? "the file" : lost.file;
    const std::string where = lost.dataset.empty() ? file : lost.dataset + " in " + file;
    const char* check =
        "Check the result of each write: MPI-IO returns its errors, unless MPI_File_set_errhandler gives "
        "the file MPI_ERRORS_ARE_FATAL.";
    if (is_hdf5(lost.call)) check = "Check the result of each write.";
    if (lost.may_be_handled) check = "Make sure that the program does not pass over this error.";
    const bool flushes = is_hdf5(lost.call) && info(lost.call).shape != Shape::h5_write;
    if (flushes) check = "HDF5 keeps small writes in its caches, so check the result of each flush and close too.";
    if (lost.is_short) check = "The call still returned MPI_SUCCESS: only MPI_Get_count on its status shows this.";
    return {fmt::format("{} {} on {} and the program went on, so {} lacks {}{}", call_name(lost.call),
                        lost.is_short ? "wrote less than it was given" : "failed", lost.ranks.words(), where,
                        flushes ? "what was still to be written" : "that data",
                        lost.in_other_files ? ", as do other files" : ""),
            loss_advice(lost) + check};
}

Text describe(const Context& context, const facts::SharedSerialFile& shared) {
    const std::string what =
        shared.last ? fmt::format("{} each created {} for itself, so it holds only what rank {} wrote",
                                  shared.ranks.words(), shared.file, *shared.last)
                    : fmt::format("{} had {} open for writing at once, each for itself, which can corrupt it",
                                  shared.ranks.words(), shared.file);
    const char* by_hdf5 = context.from_python ? "driver=\"mpio\" and comm=" : "H5Pset_fapl_mpio";
    const char* by_netcdf = context.from_python    ? "netCDF4's parallel=True"
                            : context.from_fortran ? "comm= and info="
                                                   : "nc_create_par or nc_open_par";
    return {what,
            fmt::format("Open it on all the ranks together, with {}. Or let one rank write, give each a file of its "
                        "own, or have them take turns to append after one has created it.",
                        shared.by_netcdf ? by_netcdf : by_hdf5)};
}

Text describe(const Context&, const facts::DroppedRegions& dropped) {
    if (dropped.ranks.empty()) {
        return {fmt::format("{} had more accesses than a report compares, so some were not checked for overlaps",
                            dropped.file),
                "The first turns of each loop were checked."};
    }
    return {
        fmt::format("on {}, the accesses to files were too many or too irregular for the log, so some were not "
                    "checked for overlaps",
                    dropped.ranks.words()),
        "If they were too many, the earliest were checked, and a larger ROLLCALL_MEMORY makes room for more. A view "
        "by MPI_Type_create_darray, or a selection of over 4,096 points or blocks, is never followed."};
}

namespace row {

Group accessed(const Job& job, const Store& store, const Region& region, const Slab& part) {
    Group group = plain(job, region.call, region.path);
    group.detail = part_words(store, part);
    return group;
}

Group lost_write(const Job& job, const Incident& incident, std::string_view message) {
    Incident told = incident;
    told.text = message;
    Group group = failed(job, told);
    if (incident.kind == IncidentKind::short_write) {
        group.detail =
            fmt::format("wrote {} of {} bytes", incident.value < 0 ? "part" : std::to_string(incident.value), message);
    }
    return group;
}

Group opened_alone(const Job& job, const LoneOpen& open) {
    Group group = plain(job, open.creates ? Call::H5Fcreate : Call::H5Fopen, open.path);
    group.detail = open.file;
    return group;
}

}  // namespace row
}  // namespace rollcall::wording
