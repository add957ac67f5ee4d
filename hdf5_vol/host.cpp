// Finds HDF5's functions, and the recorder.
#include "host.h"

#include <dlfcn.h>

#include <cstdio>
#include <map>
#include <mutex>
#include <string>

#include "common/saved_errno.h"

namespace rollcall::vol {
namespace {

template <class Pointer>
bool look_up(void* module, const char* name, Pointer& pointer) {
    pointer = reinterpret_cast<Pointer>(dlsym(module, name));
    if (pointer == nullptr) dlerror();
    return pointer != nullptr;
}

// The preloaded library's if there is one. Loaded from here it stays local, and so stands in front of nothing.
hdf5::Observer* find_observer() {
    hdf5::Observer* (*observer)() = nullptr;
    if (look_up(RTLD_DEFAULT, hdf5::observer_symbol, observer)) return observer();
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(&find_observer), &own);
    const std::string path = own.dli_fname;
    void* recorder = dlopen((path.substr(0, path.rfind('/')) + "/../librollcall.so").c_str(), RTLD_NOW | RTLD_LOCAL);
    if (recorder != nullptr && look_up(recorder, hdf5::observer_symbol, observer)) return observer();
    complain("not recording: ", recorder == nullptr ? dlerror() : "the connector and librollcall.so differ in version");
    return nullptr;
}

// A program that links HDF5 statically and exports it cannot be opened by its name.
void* module_at(const void* address) {
    Dl_info module{};
    void* handle = dladdr(address, &module) != 0 ? dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    dlerror();
    return handle != nullptr ? handle : RTLD_DEFAULT;
}

}  // namespace

Host* Host::at(const void* address) noexcept {
    // Never destroyed, since HDF5 closes files at exit.
    static auto& by_address = *new std::map<const void*, Host*>;
    static std::mutex mutex;
    {
        const std::lock_guard lock(mutex);
        if (const auto known = by_address.find(address); known != by_address.end()) return known->second;
    }
    const SavedErrno saved;
    Host found;
    if (!found.resolve(module_at(address))) return nullptr;
    static hdf5::Observer* const observer = find_observer();
    const auto* landmark = reinterpret_cast<const void*>(found.H5get_libversion);
    if (observer != nullptr) found.library = observer->library_at(reinterpret_cast<std::uintptr_t>(landmark));
    if (found.library != nullptr) found.observer = observer;

    const std::lock_guard lock(mutex);
    Host*& host = by_address[landmark];
    if (host == nullptr) host = new Host(found);
    return by_address[address] = host;
}

bool Host::resolve(void* module) {
    void* only_since_1_14 = nullptr;
    bool complete = look_up(module, "H5Dwrite_multi", only_since_1_14);
#define ROLLCALL_ROW(name) complete = look_up(module, #name, name) && complete;
    ROLLCALL_PUBLIC_FUNCTIONS(ROLLCALL_ROW)
#undef ROLLCALL_ROW
    complete = complete && look_up(module, "H5Pget_vol_info", H5Pget_vol_info) &&
               look_up(module, "H5I_object", H5I_object) && look_up(module, "H5P_peek", H5P_peek) &&
               look_up(module, "H5P_poke", H5P_poke);
    look_up(module, "H5VL_pass_through_register", H5VL_pass_through_register);
    // A program that names the variable holds the copy that is in use.
    if (!look_up(RTLD_DEFAULT, "H5P_LST_DATASET_XFER_ID_g", default_transfer_list_) ||
        dlsym(RTLD_DEFAULT, "H5get_libversion") != reinterpret_cast<void*>(H5get_libversion)) {
        complete = look_up(module, "H5P_LST_DATASET_XFER_ID_g", default_transfer_list_) && complete;
    }
    return complete;
}

bool Host::is_collective(hid_t transfer_list) const {
    if (transfer_list <= 0 || transfer_list == *default_transfer_list_) return false;
    int mode = 0;
    H5P_peek(H5I_object(transfer_list), "io_xfer_mode", &mode);
    return mode != 0;
}

bool Host::is_shutting_down() const {
    bool ending = false;
    H5is_library_terminating(&ending);
    return ending;
}

void complain(std::string_view problem, std::string_view detail) {
    std::fprintf(stderr, "rollcall: %.*s%.*s\n", static_cast<int>(problem.size()), problem.data(),
                 static_cast<int>(detail.size()), detail.data());
}

}  // namespace rollcall::vol
