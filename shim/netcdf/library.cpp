// Finds the netCDF or PnetCDF that each caller would have reached without us, and asks it harmless questions.
#include "netcdf/library.h"

#include <dlfcn.h>

#include "common/saved_errno.h"
#include "loader/copies.h"
#include "loader/modules.h"
#include "loader/symbols.h"

namespace rollcall::netcdf {
namespace {

const char* landmark_of(Api api) { return api == Api::netcdf ? "nc_inq_libvers" : "ncmpi_inq_libvers"; }

// Numbered from 1. They are never destroyed, since programs close files at exit.
constexpr std::size_t most_copies = 31;
constinit std::array<std::atomic<Library*>, most_copies + 1> copies{};

// Each entry has a caller's address, which of the two libraries it called, and the number of the copy.
constinit std::array<std::atomic<std::uint64_t>, 2048> copy_by_caller{};
constexpr std::size_t most_probes = 8;

}  // namespace

Library::Library(Api api, void* landmark, std::string loaded_name)
    : api_(api),
      landmark_(landmark),
      loaded_name_(std::move(loaded_name)),
      strerror_(symbol_seen_from(loaded_name_, api == Api::netcdf ? "nc_strerror" : "ncmpi_strerror")),
      inq_format_extended_(symbol_seen_from(loaded_name_, "nc_inq_format_extended")),
      inq_var_filter_ids_(symbol_seen_from(loaded_name_, "nc_inq_var_filter_ids")),
      inq_grpname_full_(symbol_seen_from(loaded_name_, "nc_inq_grpname_full")) {}

std::size_t Library::search(Api api, std::uintptr_t address) {
    const SavedErrno saved;
    void* landmark = landmark_for(address, landmark_of(api), api == Api::netcdf ? "libnetcdf" : "libpnetcdf");
    const std::optional<Module> module = module_at(landmark);
    for (std::size_t number = 1; module && number <= most_copies; ++number) {
        if (copies[number] == nullptr) {
            // Kept loaded: its addresses are cached for good.
            if (dlopen(module->loaded_name.c_str(), RTLD_LAZY | RTLD_NOLOAD) == nullptr) dlerror();
            auto* fresh = new Library(api, landmark, module->loaded_name);
            Library* none = nullptr;
            if (!copies[number].compare_exchange_strong(none, fresh)) delete fresh;
        }
        if (copies[number].load()->landmark_ == landmark) return number;
    }
    return 0;
}

Library* Library::called_from(Api api, std::uintptr_t address) noexcept {
    const std::uint64_t key = 2 * address + (api == Api::netcdf ? 0 : 1);
    std::atomic<std::uint64_t>* place = nullptr;
    for (std::size_t probe = 0; probe < most_probes; ++probe) {
        place = &copy_by_caller[(mix(key, 0) + probe) % copy_by_caller.size()];
        const std::uint64_t entry = place->load(std::memory_order_acquire);
        if (entry / copies.size() == key) return copies[entry % copies.size()];
        if (entry == 0) break;
    }
    const std::size_t number = search(api, address);
    if (number != 0) place->store(key * copies.size() + number, std::memory_order_release);
    return copies[number];
}

void* Library::real(Call call, const char* symbol) noexcept {
    std::atomic<void*>& known = real_[static_cast<std::size_t>(call) - first_netcdf_call];
    if (known == nullptr) {
        const SavedErrno saved;
        void* interposer = next_interposer(symbol, landmark_of(api_));
        known = interposer != nullptr ? interposer : symbol_seen_from(loaded_name_, symbol);
    }
    return known;
}

const char* Library::message(int status) const {
    return strerror_ != nullptr ? reinterpret_cast<const char* (*)(int)>(strerror_)(status) : "an error";
}

bool Library::is_classic(int ncid) const {
    constexpr int served_by_pnetcdf = 4;  // NC_FORMATX_PNETCDF
    int format = 0;
    int mode = 0;
    return api_ == Api::pnetcdf ||
           (ask(inq_format_extended_, ncid, &format, &mode) == 0 && format == served_by_pnetcdf);
}

bool Library::has_filters(int ncid, int varid) const {
    std::size_t filters = 0;
    return ask(inq_var_filter_ids_, ncid, varid, &filters, nullptr) == 0 && filters > 0;
}

std::string Library::group_prefix(int ncid) const {
    std::size_t length = 0;
    if (group_of(ncid) == 0 || ask(inq_grpname_full_, ncid, &length, nullptr) != 0) return {};
    std::string path(length + 1, '\0');
    ask(inq_grpname_full_, ncid, &length, path.data());
    path.back() = '/';
    return path;
}

}  // namespace rollcall::netcdf
