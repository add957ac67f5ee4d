// The connector's table of callbacks, and those that have more than one object to unwrap, or none.
#include <cstdlib>
#include <cstring>
#include <memory>

#include "observe.h"
#include "transfer.h"

// After the table of calls.
#include <H5PLpublic.h>

namespace rollcall::vol {
namespace {

using Class = H5VL_class_t;

// From the range that HDF5 leaves to connectors that are not registered with it.
constexpr H5VL_class_value_t connector_number = 498;
const Class& connector();

herr_t initialize(hid_t /*properties*/) {
    Host* host = Host::at(__builtin_return_address(0));
    if (host != nullptr && host->observer != nullptr) host->observer->library_starts(*host->library);
    return host != nullptr ? 0 : -1;
}

// An operation that begins from a file's name.
template <class Perform>
auto observe_by_name(Call call, const char* name, unsigned flags, hid_t access_list, Caller caller, Perform perform) {
    Host* host = Host::at(reinterpret_cast<const void*>(caller.return_address()));
    const Below* below = host != nullptr ? Below::of_list(*host, access_list) : nullptr;
    if (below == nullptr) return failure<decltype(perform(*below))>();
    Described operation;
    operation.call = call;
    operation.opens = H5I_FILE;
    operation.name = name;
    operation.access = access_list;
    operation.set_number(flags);
    return observe(*below, operation, caller, [&] {
        const Handover handover(*below, access_list);
        return perform(*below);
    });
}

void* create_file(const char* name, unsigned flags, hid_t creation_list, hid_t access_list, hid_t transfer_list,
                  void** request) {
    return observe_by_name(Call::H5Fcreate, name, flags, access_list, ROLLCALL_CALLER, [&](const Below& below) {
        return call_below<ROLLCALL_BELOW(file, create)>(below, name, flags, creation_list, access_list, transfer_list,
                                                        request);
    });
}

void* open_file(const char* name, unsigned flags, hid_t access_list, hid_t transfer_list, void** request) {
    return observe_by_name(Call::H5Fopen, name, flags, access_list, ROLLCALL_CALLER, [&](const Below& below) {
        return call_below<ROLLCALL_BELOW(file, open)>(below, name, flags, access_list, transfer_list, request);
    });
}

herr_t file_specific(void* object, H5VL_file_specific_args_t* arguments, hid_t transfer_list, void** request) {
    const auto perform = [&](const Below& below) {
        return call_below<ROLLCALL_BELOW(file, specific)>(below, inner_of(object), arguments, transfer_list, request);
    };
    if (arguments->op_type == H5VL_FILE_IS_ACCESSIBLE) {
        return observe_by_name(Call::none, nullptr, 0, arguments->args.is_accessible.fapl_id, ROLLCALL_CALLER, perform);
    }
    if (arguments->op_type == H5VL_FILE_DELETE) {
        const auto& file = arguments->args.del;
        return observe_by_name(Call::H5Fdelete, file.filename, 0, file.fapl_id, ROLLCALL_CALLER, perform);
    }
    Wrapper& wrapper = Wrapper::of(object);
    Described operation;
    if (arguments->op_type != H5VL_FILE_REOPEN) {
        if (arguments->op_type == H5VL_FILE_FLUSH) operation.call = Call::H5Fflush;
        return observe_on(wrapper, operation, ROLLCALL_CALLER, [&] { return perform(wrapper.below); });
    }
    operation.call = Call::H5Freopen;
    void*& file = *arguments->args.reopen.file;
    file =
        observe_on(wrapper, operation, ROLLCALL_CALLER, [&] { return perform(wrapper.below) >= 0 ? file : nullptr; });
    return file != nullptr ? 0 : -1;
}

template <auto group, auto callback, Call call>
herr_t close(void* object, hid_t transfer_list, void** request) {
    Wrapper& wrapper = Wrapper::of(object);
    Described operation;
    operation.call = wrapper.tracked != nullptr ? call : Call::none;
    operation.location = wrapper.tracked;
    operation.by_library = wrapper.tracked != nullptr && wrapper.below.host.is_shutting_down();
    const herr_t result = observe(wrapper.below, operation, ROLLCALL_CALLER, [&] {
        return call_below<group, callback>(wrapper.below, wrapper.inner, transfer_list, request);
    });
    if (result >= 0) wrapper.release();
    return result;
}

template <auto callback, Call call, class Buffers>
herr_t transfer(std::size_t count, void** objects, hid_t* types, hid_t* in_memory, hid_t* in_file, hid_t transfer_list,
                Buffers buffers, void** request) {
    Wrapper& first = Wrapper::of(objects[0]);
    const Caller caller = ROLLCALL_CALLER;
    const auto perform = [](const TransferArguments& given) {
        return call_below<&Class::dataset_cls, callback>(given.below, given.count, given.datasets, given.types,
                                                         given.memory_spaces, given.file_spaces, given.transfer_list,
                                                         const_cast<Buffers>(given.buffers), given.request);
    };
    const auto run = [&](void** inner, hdf5::Object** tracked) __attribute__((always_inline)) {
        return observe_transfer(call,
                                {first.below, count, inner, types, in_memory, in_file, transfer_list, buffers, request},
                                tracked, caller, perform);
    };
    if (count == 1) [[likely]] {
        return run(&first.inner, &first.tracked);
    }
    const std::unique_ptr<void*[]> inner(new (std::nothrow) void*[count]);
    const std::unique_ptr<hdf5::Object*[]> tracked(new (std::nothrow) hdf5::Object*[count]);
    if (!inner || !tracked) return -1;
    for (std::size_t at = 0; at < count; ++at) {
        inner[at] = inner_of(objects[at]);
        tracked[at] = tracked_of(objects[at]);
    }
    return run(inner.get(), tracked.get());
}

herr_t dataset_optional(void* object, H5VL_optional_args_t* arguments, hid_t transfer_list, void** request) {
    const auto perform = [&] {
        return pass<ROLLCALL_BELOW(dataset, optional)>(object, arguments, transfer_list, request);
    };
    const bool reads = arguments->op_type == H5VL_NATIVE_DATASET_CHUNK_READ;
    if (!reads && arguments->op_type != H5VL_NATIVE_DATASET_CHUNK_WRITE) return perform();
    Wrapper& wrapper = Wrapper::of(object);
    return observe_transfer(reads ? Call::H5Dread_chunk : Call::H5Dwrite_chunk,
                            {.below = wrapper.below, .datasets = &wrapper.inner}, &wrapper.tracked, ROLLCALL_CALLER,
                            [&](const TransferArguments& /*given*/) { return perform(); });
}

herr_t group_specific(void* object, H5VL_group_specific_args_t* arguments, hid_t transfer_list, void** request) {
    Wrapper& wrapper = Wrapper::of(object);
    Described operation;
    operation.group_specific(arguments);
    H5VL_group_specific_args_t inner = *arguments;
    if (inner.op_type == H5VL_GROUP_MOUNT) inner.args.mount.child_file = inner_of(inner.args.mount.child_file);
    return observe_on(wrapper, operation, ROLLCALL_CALLER,
                      [&] { return pass<ROLLCALL_BELOW(group, specific)>(object, &inner, transfer_list, request); });
}

template <class... Rest>
herr_t create_link(H5VL_link_create_args_t* arguments, void* object, const Location* where, Rest... rest) {
    H5VL_link_create_args_t inner = *arguments;
    void* target = inner.op_type == H5VL_LINK_CREATE_HARD ? inner.args.hard.curr_obj : nullptr;
    if (target != nullptr) inner.args.hard.curr_obj = inner_of(target);
    const Wrapper& wrapper = Wrapper::of(object != nullptr ? object : target);
    Described operation;
    operation.location = wrapper.tracked;
    operation.link_create(where, arguments);
    return observe(wrapper.below, operation, ROLLCALL_CALLER, [&] {
        return call_below<ROLLCALL_BELOW(link, create)>(wrapper.below, &inner, inner_of(object), where, rest...);
    });
}

// A move is about its source, and a copy about what it makes.
template <class Perform>
herr_t observe_pair(Call call, void* from, const char* from_name, void* to, const char* to_name, hid_t access_list,
                    Caller caller, Perform perform) {
    const Below& below = Wrapper::of(from != nullptr ? from : to).below;
    Described operation;
    operation.call = call;
    operation.access = access_list;
    std::tie(operation.location, operation.name) = std::pair(tracked_of(to != nullptr ? to : from), to_name);
    std::tie(operation.second, operation.second_name) = std::pair(tracked_of(from != nullptr ? from : to), from_name);
    if (call == Call::H5Lmove) {
        std::swap(operation.location, operation.second);
        std::swap(operation.name, operation.second_name);
    }
    return observe(below, operation, caller, [&] { return perform(below); });
}

template <auto callback, Call call, class... Rest>
herr_t relink(void* from, const Location* from_where, void* to, const Location* to_where, Rest... rest) {
    return observe_pair(call, from, from_where->loc_data.loc_by_name.name, to, to_where->loc_data.loc_by_name.name,
                        to_where->loc_data.loc_by_name.lapl_id, ROLLCALL_CALLER, [&](const Below& below) {
                            return call_below<&Class::link_cls, callback>(below, inner_of(from), from_where,
                                                                          inner_of(to), to_where, rest...);
                        });
}

template <class... Rest>
herr_t copy_object(void* from, const Location* from_where, const char* from_name, void* to, const Location* to_where,
                   const char* to_name, Rest... rest) {
    return observe_pair(Call::H5Ocopy, from, from_name, to, to_name, 0, ROLLCALL_CALLER, [&](const Below& below) {
        return call_below<ROLLCALL_BELOW(object, copy)>(below, inner_of(from), from_where, from_name, inner_of(to),
                                                        to_where, to_name, rest...);
    });
}

// H5Iget_file_id asks for the file, and then has it wrapped if it has no id.
template <class... Rest>
herr_t object_get(void* object, const Location* where, H5VL_object_get_args_t* arguments, Rest... rest) {
    Wrapper& wrapper = Wrapper::of(object);
    Described operation;
    operation.object_get(where, arguments);
    const herr_t result = observe_on(wrapper, operation, ROLLCALL_CALLER, [&] {
        return pass<ROLLCALL_BELOW(object, get)>(object, where, arguments, rest...);
    });
    if (result < 0 || arguments->op_type != H5VL_OBJECT_GET_FILE) return result;
    if (Wrapper::Next* next = wrapper.expect()) next->own_file = *arguments->args.get_file.file;
    return result;
}

herr_t get_class(void* object, H5VL_get_conn_lvl_t level, const Class** answer) {
    *answer = &connector();
    return level == H5VL_GET_CONN_LVL_CURR ? 0 : pass<ROLLCALL_BELOW(introspect, get_conn_cls)>(object, level, answer);
}

herr_t get_capabilities(const void* info, std::uint64_t* flags) {
    const auto* below = static_cast<const Below*>(info);
    if (Host* host = below == nullptr ? Host::at(__builtin_return_address(0)) : nullptr) below = Below::native(*host);
    return below != nullptr ? call_below<ROLLCALL_BELOW(introspect, get_cap_flags)>(*below, below->info, flags) : -1;
}

herr_t free_request(void* request) {
    const herr_t result = pass<ROLLCALL_BELOW(request, free)>(request);
    if (result >= 0) Wrapper::of(request).release();
    return result;
}

// Where a connector has no way of its own, HDF5 compares the bytes.
herr_t compare_tokens(void* object, const H5O_token_t* one, const H5O_token_t* other, int* order) {
    *order = std::memcmp(one, other, sizeof(*one));
    if (Wrapper::of(object).below.connector.token_cls.cmp == nullptr) return 0;
    return pass<ROLLCALL_BELOW(token, cmp)>(object, one, other, order);
}

#define ROLLCALL_PASS(group, callback) .callback = pass<ROLLCALL_BELOW(group, callback)>
#define ROLLCALL_OBSERVE(group, callback, ...) \
    .callback = observed<ROLLCALL_BELOW(group, callback), &Described::__VA_ARGS__>
#define ROLLCALL_CLOSE(group, call) .close = close<ROLLCALL_BELOW(group, close), Call::call>

const Class& connector() {
    // clang-format off
    static const Class table{
        .version = H5VL_VERSION,
        .value = connector_number,
        .name = "rollcall",
        .conn_version = 1,
        .initialize = initialize,
        .info_cls = info_class(),
        .wrap_cls = wrap_class(),
        .attr_cls = {ROLLCALL_OBSERVE(attr, create, attribute_create), ROLLCALL_OBSERVE(attr, open, attribute_open),
                     ROLLCALL_PASS(attr, read), ROLLCALL_OBSERVE(attr, write, attribute_write),
                     ROLLCALL_OBSERVE(attr, get, attribute_get), ROLLCALL_OBSERVE(attr, specific, attribute_specific),
                     ROLLCALL_PASS(attr, optional), ROLLCALL_CLOSE(attr, H5Aclose)},
        .dataset_cls = {ROLLCALL_OBSERVE(dataset, create, dataset_create),
                        ROLLCALL_OBSERVE(dataset, open, open_by_name<Call::H5Dopen2, H5I_DATASET>),
                        .read = transfer<&H5VL_dataset_class_t::read, Call::H5Dread>,
                        .write = transfer<&H5VL_dataset_class_t::write, Call::H5Dwrite>,
                        ROLLCALL_PASS(dataset, get), ROLLCALL_OBSERVE(dataset, specific, dataset_specific),
                        .optional = dataset_optional, ROLLCALL_CLOSE(dataset, H5Dclose)},
        .datatype_cls = {ROLLCALL_OBSERVE(datatype, commit, datatype_commit),
                         ROLLCALL_OBSERVE(datatype, open, open_by_name<Call::H5Topen2, H5I_DATATYPE>),
                         ROLLCALL_PASS(datatype, get), ROLLCALL_OBSERVE(datatype, specific, datatype_specific),
                         ROLLCALL_PASS(datatype, optional), ROLLCALL_CLOSE(datatype, H5Tclose)},
        .file_cls = {.create = create_file, .open = open_file, ROLLCALL_PASS(file, get), .specific = file_specific,
                     ROLLCALL_PASS(file, optional), ROLLCALL_CLOSE(file, H5Fclose)},
        .group_cls = {ROLLCALL_OBSERVE(group, create, group_create),
                      ROLLCALL_OBSERVE(group, open, open_by_name<Call::H5Gopen2, H5I_GROUP>),
                      ROLLCALL_OBSERVE(group, get, group_get), .specific = group_specific,
                      ROLLCALL_OBSERVE(group, optional, group_optional), ROLLCALL_CLOSE(group, H5Gclose)},
        .link_cls = {.create = create_link, .copy = relink<&H5VL_link_class_t::copy, Call::H5Lcopy>,
                     .move = relink<&H5VL_link_class_t::move, Call::H5Lmove>, ROLLCALL_OBSERVE(link, get, link_get),
                     ROLLCALL_OBSERVE(link, specific, link_specific), ROLLCALL_PASS(link, optional)},
        .object_cls = {ROLLCALL_OBSERVE(object, open, object_open), .copy = copy_object, .get = object_get,
                       ROLLCALL_OBSERVE(object, specific, object_specific),
                       ROLLCALL_OBSERVE(object, optional, object_optional)},
        .introspect_cls = {.get_conn_cls = get_class, .get_cap_flags = get_capabilities,
                           ROLLCALL_PASS(introspect, opt_query)},
        .request_cls = {ROLLCALL_PASS(request, wait), ROLLCALL_PASS(request, notify), ROLLCALL_PASS(request, cancel),
                        ROLLCALL_PASS(request, specific), ROLLCALL_PASS(request, optional), .free = free_request},
        .blob_cls = {ROLLCALL_PASS(blob, put), ROLLCALL_PASS(blob, get), ROLLCALL_PASS(blob, specific),
                     ROLLCALL_PASS(blob, optional)},
        .token_cls = {.cmp = compare_tokens, ROLLCALL_PASS(token, to_str), ROLLCALL_PASS(token, from_str)},
        .optional = pass<nullptr, &Class::optional>};
    // clang-format on
    return table;
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] const void* rollcall_connector() { return &connector(); }

[[gnu::visibility("default")]] H5PL_type_t H5PLget_plugin_type() { return H5PL_TYPE_VOL; }

// An HDF5 that looks for a filter or another connector comes here too.
[[gnu::visibility("default")]] const void* H5PLget_plugin_info() {
    const char* chosen = std::getenv("HDF5_VOL_CONNECTOR");
    if (chosen != nullptr && std::strstr(chosen, "rollcall") != nullptr &&
        Host::at(__builtin_return_address(0)) == nullptr) {
        complain(
            "the connector needs HDF5 1.14 or later, as a shared library. Unset HDF5_VOL_CONNECTOR and use `rollcall "
            "run`");
    }
    return &connector();
}
}

}  // namespace rollcall::vol
