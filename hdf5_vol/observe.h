// Hands an operation to the recorder, which performs it through the connector below.
#pragma once

#include <bit>
#include <utility>

#include "describe.h"

namespace rollcall::vol {

// Answers the recorder's questions about a new object.
class Questions : public hdf5::Route {
  public:
    Questions(const Below& below, const H5I_type_t* type) : below_(below), type_(type) {}

    hdf5::ObjectKind kind() override { return hdf5::kind_of_id(*type_); }
    hdf5::Id creation_list() override { return of_dataset(H5VL_DATASET_GET_DCPL).args.get_dcpl.dcpl_id; }
    hdf5::Id dataspace() override {
        if (*type_ == H5I_DATASET) return of_dataset(H5VL_DATASET_GET_SPACE).args.get_space.space_id;
        H5VL_attr_get_args_t question{.op_type = H5VL_ATTR_GET_SPACE};
        ask<ROLLCALL_BELOW(attr, get)>(&question);
        return question.args.get_space.space_id;
    }
    hdf5::Id datatype() override {
        H5VL_attr_get_args_t question{.op_type = H5VL_ATTR_GET_TYPE};
        ask<ROLLCALL_BELOW(attr, get)>(&question);
        return question.args.get_type.type_id;
    }
    std::uint64_t address() override {
        H5O_info2_t answer{};
        const Location self{.obj_type = *type_, .type = H5VL_OBJECT_BY_SELF};
        H5VL_object_get_args_t question{.op_type = H5VL_OBJECT_GET_INFO,
                                        .args = {.get_info = {H5O_INFO_BASIC, &answer}}};
        ask<ROLLCALL_BELOW(object, get)>(&self, &question);
        const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(answer.token);
        return halves[0] + 31 * halves[1];
    }
    std::uint64_t data_offset() override {
        std::uint64_t support = 0;
        call_below<ROLLCALL_BELOW(introspect, opt_query)>(below_, opened_, H5VL_SUBCLS_DATASET,
                                                          H5VL_NATIVE_DATASET_GET_OFFSET, &support);
        haddr_t offset = HADDR_UNDEF;
        H5VL_native_dataset_optional_args_t arguments{.get_offset = {&offset}};
        H5VL_optional_args_t question{H5VL_NATIVE_DATASET_GET_OFFSET, &arguments};
        if ((support & H5VL_OPT_QUERY_SUPPORTED) != 0) ask<ROLLCALL_BELOW(dataset, optional)>(&question);
        return offset;
    }

  protected:
    ~Questions() = default;

    void* opened_ = nullptr;

  private:
    void file_name(char* name, std::size_t size) override {
        std::size_t length = 0;
        H5VL_file_get_args_t question{.op_type = H5VL_FILE_GET_NAME,
                                      .args = {.get_name = {*type_, size, name, &length}}};
        ask<ROLLCALL_BELOW(file, get)>(&question);
    }
    template <auto group, auto callback, class... Arguments>
    void ask(Arguments... arguments) {
        call_below<group, callback>(below_, opened_, arguments..., below_.host.default_transfer_list(), nullptr);
    }
    H5VL_dataset_get_args_t of_dataset(H5VL_dataset_get_t what) {
        H5VL_dataset_get_args_t question{.op_type = what};
        ask<ROLLCALL_BELOW(dataset, get)>(&question);
        return question;
    }

    const Below& below_;
    const H5I_type_t* type_;
};

// `Perform` returns a status, or the object that it opened.
template <class Perform>
class Route final : public Questions {
  public:
    using Result = std::invoke_result_t<Perform>;

    Route(const Below& below, Perform perform, const H5I_type_t* type) : Questions(below, type), perform_(perform) {}

    bool perform() override {
        result = perform_();
        if constexpr (std::is_pointer_v<Result>) {
            return (opened_ = result) != nullptr;
        } else {
            return result >= 0;
        }
    }

    Result result = failure<Result>();

  private:
    Perform perform_;
};

// Returns the status, or a wrapper around what was opened.
template <class Perform>
auto observe(const Below& below, const Described& operation, Caller caller, Perform perform) {
    const Host& host = below.host;
    Route route(below, perform, operation.opened);
    hdf5::Object* tracked = nullptr;
    if (host.observer == nullptr || operation.call == Call::none) {
        route.perform();
    } else {
        tracked = host.observer->observe(*host.library, operation, route, caller);
    }
    if constexpr (std::is_pointer_v<decltype(route.result)>) {
        return static_cast<void*>(Wrapper::around(below, route.result, tracked));
    } else {
        return route.result;
    }
}

// Performs an operation on one object, during which HDF5 may wrap others in its context.
template <class Perform>
auto observe_on(Wrapper& wrapper, Described& operation, Caller caller, Perform perform) {
    operation.location = wrapper.tracked;
    const bool iterates = info(operation.call).shape == Shape::h5_iterate;
    if (Wrapper::Next* next = iterates || operation.refreshes ? wrapper.expect() : nullptr) {
        if (iterates) next->iterated = operation.name != nullptr ? operation.name : ".";
        if (operation.refreshes) next->refreshed = std::exchange(wrapper.tracked, nullptr);
    }
    ++wrapper.users;
    const auto result = observe(wrapper.below, operation, caller, perform);
    if (Wrapper::Next* next = wrapper.next.get()) {
        next->iterated = nullptr;
        if (next->refreshed != nullptr) wrapper.tracked = std::exchange(next->refreshed, nullptr);
    }
    if (--wrapper.users == 0) delete &wrapper;
    return result;
}

// A callback that has only its object to unwrap, and that `describe` puts into words.
template <auto group, auto callback, auto describe, class Result, class... Rest>
Result observed(void* object, Rest... rest) {
    Wrapper& wrapper = Wrapper::of(object);
    Described operation;
    if (wrapper.tracked != nullptr) (operation.*describe)(rest...);
    return observe_on(wrapper, operation, ROLLCALL_CALLER,
                      [&] { return call_below<group, callback>(wrapper.below, wrapper.inner, rest...); });
}

}  // namespace rollcall::vol
