// One loaded copy of netCDF or of PnetCDF, and the parallel files that it has open.
#pragma once

#include <atomic>
#include <memory>

#include "netcdf/file.h"
#include "recorder/recorder.h"

namespace rollcall::netcdf {

class Library {
  public:
    // The copy that a call from this address would have reached. Null if there is none.
    static Library* called_from(Api api, std::uintptr_t address) noexcept;

    // Null if this copy lacks the function.
    void* real(Call call, const char* symbol) noexcept;
    // An address in its code.
    [[nodiscard]] std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(landmark_); }

    // These ask the library. None reads the file or communicates.
    [[nodiscard]] const char* message(int status) const;
    [[nodiscard]] bool is_classic(int ncid) const;
    // Only for a variable that is being defined.
    [[nodiscard]] bool has_filters(int ncid, int varid) const;
    // "/forecast/", or nothing for the root.
    [[nodiscard]] std::string group_prefix(int ncid) const;

    // netCDF's ids have the file in their upper half, and the group in the lower.
    [[nodiscard]] int file_of(int ncid) const { return api_ == Api::netcdf ? ncid >> 16 : ncid; }
    [[nodiscard]] int group_of(int ncid) const { return api_ == Api::netcdf ? ncid & 0xffff : 0; }

    std::map<int, std::shared_ptr<File>>& files(const Held& /*held*/) { return files_; }
    std::atomic<bool> in_use = false;  // it has opened a parallel file

  private:
    Library(Api api, void* landmark, std::string loaded_name);
    static std::size_t search(Api api, std::uintptr_t address);

    // Gives `not_built` if this copy lacks the function.
    template <class... Arguments>
    static int ask(void* function, Arguments... arguments) {
        return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)
                                   : static_cast<int>(NetcdfStatus::not_built);
    }

    Api api_;
    void* landmark_;
    std::string loaded_name_;
    void* strerror_;
    void* inq_format_extended_;
    void* inq_var_filter_ids_;
    void* inq_grpname_full_;
    std::array<std::atomic<void*>, netcdf_rows * forms_of_a_row> real_{};
    std::map<int, std::shared_ptr<File>> files_;
};

}  // namespace rollcall::netcdf
