// Hands a read or write of datasets to the recorder. Programs make millions, so the arguments are copied only once.
#pragma once

#include <span>

#include "wrapper.h"

namespace rollcall::vol {

// The arrays have an element for every dataset. A chunk has only the first of them.
struct TransferArguments {
    const Below& below;
    std::size_t count = 1;
    void** datasets = nullptr;  // those of the connector below
    hid_t* types = nullptr;
    hid_t* memory_spaces = nullptr;
    hid_t* file_spaces = nullptr;
    hid_t transfer_list = 0;
    const void* const* buffers = nullptr;
    void** request = nullptr;
};

// `Perform` takes the arguments, and returns a status.
template <class Perform>
class TransferRoute final : public hdf5::Route {
  public:
    TransferRoute(const TransferArguments& given, Perform perform) : given_(given), perform_(perform) {}

    bool perform() override { return (result = perform_(given_)) >= 0; }
    bool transfers_collectively() override { return given_.below.host.is_collective(given_.transfer_list); }
    hdf5::Transferred transferred(std::size_t index) override {
        if (given_.types == nullptr) return {};
        return {given_.types[index], given_.memory_spaces[index], given_.file_spaces[index], given_.buffers[index]};
    }
    hdf5::Id dataspace_of_transferred(std::size_t index) override {
        H5VL_dataset_get_args_t question{.op_type = H5VL_DATASET_GET_SPACE};
        call_below<ROLLCALL_BELOW(dataset, get)>(given_.below, given_.datasets[index], &question,
                                                 given_.below.host.default_transfer_list(), nullptr);
        return question.args.get_space.space_id;
    }

    herr_t result = -1;

  private:
    TransferArguments given_;
    Perform perform_;
};

// `tracked` has the recorder's object for each dataset, or null.
template <class Perform>
[[gnu::always_inline]] inline herr_t observe_transfer(Call call, const TransferArguments& given,
                                                      hdf5::Object* const* tracked, Caller caller, Perform perform) {
    TransferRoute route(given, perform);
    if (tracked[0] != nullptr) [[likely]] {
        const Host& host = given.below.host;
        host.observer->transfer(*host.library, call, std::span(tracked, given.count), route, caller);
    } else {
        route.perform();
    }
    return route.result;
}

}  // namespace rollcall::vol
