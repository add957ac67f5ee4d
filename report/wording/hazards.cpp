// The words for what a job left undone, and for what its logs do not show.
#include "wording/describe.h"

namespace rollcall::wording {

Text describe(const Context&, const facts::OpenAtFinalize& open) {
    Text text{fmt::format("{} was still open at MPI_Finalize", open.file), ""};
    if (open.used_by) {
        text.summary += fmt::format(", and {} was called on it afterwards", *open.used_by);
        text.advice =
            "Close it before MPI_Finalize. Exit handlers and the destructors of static objects, and of those in main, "
            "run too late.";
        if (open.hdf5_started_first)
            text.advice += " HDF5 could not close it in MPI_Finalize, because it started before MPI_Init.";
    } else if (open.hdf5_started_first) {
        text.summary += ", and HDF5 could not close it there because it started before MPI_Init";
        text.advice =
            "Close the file before MPI_Finalize, and call MPI_Init before anything of HDF5's: naming a type such as "
            "H5T_NATIVE_DOUBLE, or importing h5py, starts it.";
    } else {
        text.advice =
            "HDF5 closes it in there, where errors go unreported and the ranks may close several files in different "
            "orders. Close it yourself, on every rank.";
    }
    if (open.hdf5_started_first)
        text.advice += fmt::format(" Do not trust {} as it is on disk: it could not be flushed.", open.file);
    return text;
}

Text describe(const Context&, facts::Leftover leftover) {
    switch (leftover) {
        case facts::Leftover::epoch:
            return {"a window was still locked, or in an access epoch, at MPI_Finalize",
                    "End each epoch (MPI_Win_unlock, MPI_Win_complete or MPI_Win_wait), then free the window with "
                    "MPI_Win_free. "
                    "Some MPIs abort or hang over this, and the epoch's writes may never arrive."};
        case facts::Leftover::transfer:
            return {"a one-sided transfer was never completed",
                    "Close its epoch with MPI_Win_fence, on every rank, before the window is freed. Until then the "
                    "data may not "
                    "have moved."};
        case facts::Leftover::window:
            return {"a window was still alive at MPI_Finalize",
                    "Open MPI lets this pass, and MPICH aborts inside MPI_Finalize. Call MPI_Win_free (in mpi4py, "
                    "window.Free()) "
                    "on every rank first."};
        case facts::Leftover::file:
            return {"an MPI file was still open at MPI_Finalize",
                    "Call MPI_File_close on every rank first. What was written may not have reached the disk."};
        case facts::Leftover::netcdf_file:
            return {"a parallel netCDF file was still open at MPI_Finalize",
                    "Close it on every rank first. Until then, its header and its last data may not be on the disk."};
        case facts::Leftover::request:
            return {"a request was never completed before MPI_Finalize",
                    "Complete each request with MPI_Wait or MPI_Test, or cancel it and then wait. Storing a new "
                    "request over an "
                    "old one loses the old."};
        case facts::Leftover::message:
            break;
    }
    return {"a message was never received",
            "It passed because it was small enough for MPI to buffer; a larger one would hang. Receive it, or do not "
            "send it."};
}

Text describe(const Context&, const facts::UseAfterFork& use) {
    return {
        fmt::format("a forked child used {}, which its parent had open {}", use.file,
                    use.parallel ? "through MPI" : "for writing"),
        fmt::format(
            "{} Open the file inside the child (in a data loader, on first use in each worker), or start children with "
            "\"spawn\".",
            use.parallel
                ? "MPI does not work in a forked child."
                : "Each process has its own copy of HDF5's cache, and either may write stale data over the other's.")};
}

Text describe(const Context&, const facts::Leak& leak) {
    return {
        fmt::format("{} {}{}", leak.count,
                    leak.access_lists ? "file access lists were never closed, and each holds a communicator"
                                      : "communicators from one line were never freed",
                    leak.ran_out ? "; MPI appears to have run out" : ""),
        fmt::format("MPI has room for only so many communicators (MPICH for about 2000), so a longer run fails. {}",
                    leak.access_lists ? "Close each list with H5Pclose once the file is open, or make one and reuse it."
                                      : "Free each with MPI_Comm_free, or make one and reuse it.")};
}

Text describe(const Context&, const facts::SilentRanks& silent) {
    const std::string who = silent.ranks.empty() ? "some processes" : silent.ranks.words();
    if (silent.hosts.empty()) {
        return {
            fmt::format("there is no log of {}, so {} calls were not checked", who, silent.ranks.verb("its", "their")),
            "rollcall must be loaded on every rank, and its folder shared by every host. With Open MPI, give -x "
            "LD_PRELOAD for each program on the command line. "
            "A program that links MPI statically cannot be recorded."};
    }
    const auto named = std::span(silent.hosts).first(std::min<std::size_t>(silent.hosts.size(), 4));
    return {fmt::format("{} did not answer, so nothing is known of {}: {}{}", counted(silent.hosts.size(), "host"), who,
                        fmt::join(named, ", "), named.size() < silent.hosts.size() ? ", ..." : ""),
            "It may be frozen, down, or cut off from the run's folder. If its processes were killed, `rollcall "
            "report` on that host collects what they left."};
}

Text describe(const Context&, const facts::UnseenLibrary& unseen) {
    using format::Unseen;
    if (unseen.library == Unseen::mpi_abi) {
        return {fmt::format("{} has an ABI that rollcall does not know, so the MPI calls of {} were not checked",
                            unseen.file, unseen.ranks.words()),
                "rollcall knows the ABIs of Open MPI, of MPICH and its relatives, and of the MPI 5 standard. Build the "
                "program with an MPI that has one of them."};
    }
    const std::string_view library = format::name_of(unseen.library);
    const char* advice =
        unseen.library == Unseen::hdf5
            ? "No H5 call was seen, only the MPI calls that HDF5 makes, so ranks that disagree about a dataset, group "
              "or attribute can leave a wrong file unnoticed. Relink with the shared library: `h5pcc -shlib`, or in "
              "CMake "
              "HDF5_USE_STATIC_LIBRARIES=OFF. The connector (`run --vol`) needs the shared library too."
        : unseen.library == Unseen::mpi
            ? "No MPI call was seen, so no mismatch or deadlock among them can be found. Relink with the shared "
              "library."
            : "Ranks that disagree about a dimension, variable or attribute can leave a wrong file unnoticed. Relink "
              "with the shared library.";
    return {fmt::format("{0} is linked statically into {1}, so the {0} calls of {2} were not checked", library,
                        unseen.file, unseen.ranks.words()),
            advice};
}

Text describe(const Context&, const facts::Untracked& untracked) {
    constexpr std::array losses{
        "there were more communicators, files, windows or HDF5 objects at once than the log holds, so calls on "
        "some were not checked in full",
        "there were more requests at once than the log holds, so waits for some were not checked",
        "there were more threads at once than the log holds, so the waits of some were not seen",
        "messages went by more peers and communicators than the log holds, so waits for some "
        "were not checked",
        "messages had more types, peers and tags than the log holds, so the types of some were not checked",
        "there were more call paths than the log holds, so some lack their outer frames"};
    return {fmt::format("on {}, {}", untracked.ranks.words(), losses.at(static_cast<std::size_t>(untracked.table))),
            "A larger ROLLCALL_MEMORY makes room for more."};
}

Text describe(const Context&, const facts::UntrackedBridge& bridge) {
    return {
        fmt::format("on {}, an intercommunicator was made after several threads had made calls, so calls on it were "
                    "not checked",
                    bridge.ranks.words()),
        "Its two sides are paired by the order in which they were made, which threads leave in doubt. To have it "
        "checked, make it before a second thread calls MPI or HDF5."};
}

Text describe(const Context&, const facts::DamagedHistories& damaged) {
    return {fmt::format("the past calls of {} could not be read", damaged.ranks.words()),
            "That part of the log is damaged, or was replaced while it was being read. The counts and digests of "
            "the calls are intact."};
}

Text describe(const Context&, const facts::LibraryRequest& request) {
    return {
        request.library + " left a request of its own open at MPI_Finalize",
        "Unless that call has a counterpart that ends it, this is the library's affair and needs no change of yours."};
}

}  // namespace rollcall::wording
