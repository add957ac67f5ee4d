// Makes a wrapper from each row of the HDF5 table, and exports it.
#include "process/exports.h"

#include "hdf5/transfers.h"
#include "hdf5/wrapped.h"

namespace rollcall::hdf5 {
namespace {

// The route of a read or write of one dataset. It opens nothing, so it is asked nothing more.
template <Call which>
class Transfer final : public Route {
  public:
    Transfer(Library& library, Word* words, void* real) : library_(library), arguments_(words), real_(real) {}

    bool perform() override { return (result = arguments_.template pass_to<int>(real_)) >= 0; }
    bool transfers_collectively() override {
        if constexpr (info(which).has(Arg::transfer_list)) {
            return library_.is_collective(static_cast<Id>(arguments_.word(Arg::transfer_list)));
        }
        return false;
    }
    Transferred transferred(std::size_t /*index*/) override {
        if constexpr (info(which).has(Arg::file_space)) {
            return {id(Arg::datatype), id(Arg::memory_space), id(Arg::file_space), arguments_.text(Arg::values)};
        }
        return {};
    }
    Id dataspace_of_transferred(std::size_t /*index*/) override {
        return library_.ask<Id>(Query::H5Dget_space, id(Arg::location));
    }

    int result = -1;

  private:
    [[nodiscard]] Id id(typename Arguments<which>::Role role) const { return static_cast<Id>(arguments_.word(role)); }

    Library& library_;
    Arguments<which> arguments_;
    void* real_;
};

template <Call which>
[[gnu::noinline]] Id transfer_without_plan(const char* symbol, Word* words, Caller caller) {
    Library* library = Library::called_from(caller.return_address());
    const bool records = library != nullptr && library->in_use && !this_thread.inside_hdf5 && recording();
    Object* dataset =
        records ? object_of(*library, static_cast<Id>(Arguments<which>(words).word(Arg::location))) : nullptr;
    if (dataset == nullptr || library->real(which, symbol) == nullptr) return dispatch(which, symbol, words, caller);
    Transfer<which> route(*library, words, library->real(which, symbol));
    record_any_transfer(*library, which, {&dataset, 1}, route, caller);
    return route.result;
}

// A plain repeat goes no further than the export.
template <Call which, class... Words>
[[gnu::always_inline]] inline Id transfer(const char* symbol, Caller caller, Words... given) {
    std::array in_registers{given...};
    const Arguments<which> call(in_registers.data());
    TransferPlan* plan = remembered_transfer(guess_stack(caller), which);
    if (plan != nullptr && usually(plan->id == static_cast<Id>(call.word(Arg::location)))) {
        RepeatedTransfer repeated(*plan, caller);
        if (repeated.enter_if_plain()) {
            int result = 0;
            repeated.perform(info(which).shape == Shape::h5_read && plan->is_timed,
                             [&] { return (result = call.template pass_to<int>(plan->function)) >= 0; });
            return result;
        }
    }
    std::array words{given...};
    return transfer_without_plan<which>(symbol, words.data(), caller);
}

// HDF5 1.10 gives no better sign of its start.
[[gnu::noinline]] Id open_library(std::uintptr_t from) {
    Library* library = Library::called_from(from);
    void* real = library != nullptr ? library->real(Call::H5open, "H5open") : nullptr;
    if (real == nullptr) return -1;
    if (!library->has_started()) note_library_start(*library);
    return reinterpret_cast<Id (*)()>(real)();
}

template <Call which, class... Words>
[[gnu::always_inline]] inline Id enter_export(const char* symbol, Caller caller, Words... given) {
    constexpr const CallInfo& row = info(which);
    if constexpr ((row.shape == Shape::h5_read || row.shape == Shape::h5_write) && row.has(Arg::location)) {
        return transfer<which>(symbol, caller, given...);
    } else if constexpr (row.shape == Shape::h5_library_open) {
        // Every use of a constant such as H5T_NATIVE_INT calls it, and only the first is of interest.
        const std::uintptr_t from = caller.return_address();
        void* real = Library::open_once_started(from);
        return usually(real != nullptr) ? reinterpret_cast<Id (*)()>(real)() : open_library(from);
    } else {
        // The array keeps the export's frame on the stack while the call lasts, and `caller` points into that frame.
        std::array<Word, sizeof...(given) + 1> words{given...};
        return dispatch(which, symbol, words.data(), caller);
    }
}

}  // namespace

#define ROLLCALL_ROW(symbol, operation, shape, traits, ...)                                                       \
    ROLLCALL_EXPORT Id symbol(ROLLCALL_WORDS(Word, __VA_ARGS__)) {                                                \
        return enter_export<Call::symbol>(#symbol, ROLLCALL_CALLER __VA_OPT__(, ) ROLLCALL_WORDS(, __VA_ARGS__)); \
    }
ROLLCALL_HDF5_CALLS(ROLLCALL_ROW)

// Not recorded: it only outdates what is known of the list.
ROLLCALL_EXPORT int H5Pset_dxpl_mpio(Id list, int mode) {
    Library* library = Library::called_from(reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)));
    if (library == nullptr || !library->has(Query::H5Pset_dxpl_mpio)) return -1;
    library->forget_transfer_mode(list);
    return library->ask(Query::H5Pset_dxpl_mpio, list, mode);
}

// Nor are these. Asking HDF5 whether it prints errors would clear the error in question.
ROLLCALL_EXPORT int H5Eset_auto2(Id stack, void* printer, void* data) {
    Library* library = Library::called_from(reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)));
    if (library == nullptr || !library->has(Query::H5Eset_auto2)) return -1;
    if (stack == 0) library->prints_errors = printer != nullptr;
    return library->ask(Query::H5Eset_auto2, stack, printer, data);
}

ROLLCALL_EXPORT int H5Eset_auto1(void* printer, void* data) {
    Library* library = Library::called_from(reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)));
    if (library == nullptr || !library->has(Query::H5Eset_auto1)) return -1;
    library->prints_errors = printer != nullptr;
    return library->ask(Query::H5Eset_auto1, printer, data);
}

}  // namespace rollcall::hdf5
