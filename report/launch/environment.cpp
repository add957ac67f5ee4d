// Sets the preload and the connector up.
#include "launch/environment.h"

#include <spdlog/spdlog.h>

#include "launch/installation.h"

namespace rollcall::launch {
namespace {

std::string in_front_of(const char* variable, const std::string& value) {
    const char* rest = std::getenv(variable);
    return rest != nullptr && *rest != '\0' ? value + ":" + rest : value;
}

}  // namespace

Variables loading_variables(bool with_connector) {
    const std::filesystem::path library = preload_library();
    if (!exists(library))
        throw std::runtime_error("cannot find " + library.string() +
                                 "; install rollcall's bin and lib folders together");
    if (library.string().find(':') != std::string::npos)
        throw std::runtime_error("the loader cannot take a path with a colon; move rollcall out of " +
                                 prefix().string());
    Variables variables;
    // A space would split the path in LD_PRELOAD, but not in LD_LIBRARY_PATH.
    const bool by_name = library.string().find(' ') != std::string::npos;
    variables["LD_PRELOAD"] = in_front_of("LD_PRELOAD", by_name ? library.filename() : library);
    if (by_name) variables["LD_LIBRARY_PATH"] = in_front_of("LD_LIBRARY_PATH", library.parent_path());
    // The library asks the same of AddressSanitizer, but a program's own __asan_default_options hides the library's.
    variables["ASAN_OPTIONS"] = in_front_of("ASAN_OPTIONS", "verify_asan_link_order=0");
    // HDF5's own variables would stop every HDF5 that cannot load the connector, and hide its filter plugins. The
    // preload gives it to each copy that can, as that starts.
    if (with_connector && exists(plugin_folder())) {
        variables["ROLLCALL_VOL"] = "1";
    } else if (with_connector) {
        spdlog::warn("this rollcall was built without the HDF5 connector; going on with the preload alone");
    }
    return variables;
}

}  // namespace rollcall::launch
