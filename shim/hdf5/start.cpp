// Sees each copy of HDF5 start, and under ROLLCALL_VOL gives the connector to those that can take it.
//
// HDF5_VOL_CONNECTOR cannot simply be set for the job: an HDF5 that fails to load what it names does not start at all.
#include <dlfcn.h>

#include <cstdlib>

#include "common/saved_errno.h"
#include "format/settings.h"
#include "hdf5/observed.h"
#include "loader/modules.h"
#include "loader/symbols.h"
#include "process/exports.h"
#include "watchdog/message.h"

namespace rollcall::hdf5 {
namespace {

constexpr const char* connector_variable = "HDF5_VOL_CONNECTOR";

bool connector_wanted() { return format::is_on("ROLLCALL_VOL"); }

bool register_connector(const std::string& hdf5) {
    // The first came with 1.14's layout of a connector. Should that change again, HDF5 refuses the registration.
    void* add = symbol_seen_from(hdf5, "H5VLregister_connector");
    if (symbol_seen_from(hdf5, "H5Dwrite_multi") == nullptr || add == nullptr) return false;
    const std::string own = module_at(reinterpret_cast<std::uintptr_t>(&connector_wanted))->path();
    void* plugin = dlopen((own.substr(0, own.rfind('/')) + "/rollcall/librollcall_vol.so").c_str(), RTLD_NOW);
    if (plugin == nullptr) {
        watchdog::say({"going on without the HDF5 connector: ", dlerror()});
        return false;
    }
    const void* connector = reinterpret_cast<const void* (*)()>(dlsym(plugin, "rollcall_connector"))();
    return reinterpret_cast<Id (*)(const void*, Id)>(add)(connector, 0) > 0;
}

// Names the connector, on top of the one that the user has named, for as long as HDF5 takes to read the variable.
class ConnectorChoice {
  public:
    ConnectorChoice() {
        if (const char* value = std::getenv(connector_variable)) before_ = value;
        setenv(connector_variable, ("rollcall " + before_.value_or("")).c_str(), 1);
    }
    ~ConnectorChoice() { before_ ? setenv(connector_variable, before_->c_str(), 1) : unsetenv(connector_variable); }
    ConnectorChoice(const ConnectorChoice&) = delete;
    ConnectorChoice& operator=(const ConnectorChoice&) = delete;

  private:
    std::optional<std::string> before_;
};

}  // namespace

// From 1.12 on, the last step of HDF5's start. It picks the default connector.
ROLLCALL_EXPORT int H5VL_init_phase2() {
    const auto caller = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
    void* real = nullptr;
    std::optional<ConnectorChoice> choice;
    guarded([&] {
        const SavedErrno saved;
        const std::string hdf5 = module_at(caller).value().loaded_name;
        real = symbol_seen_from(hdf5, "H5VL_init_phase2");
        if (Library* library = Library::called_from(caller)) note_library_start(*library);
        if (connector_wanted() && register_connector(hdf5)) choice.emplace();
    });
    return real != nullptr ? reinterpret_cast<int (*)()>(real)() : -1;
}

}  // namespace rollcall::hdf5
