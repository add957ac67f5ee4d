// What is known of one open parallel file.
//
// Names are learnt from the program's own calls. Asking netCDF-4 for one could make it read metadata, which is
// collective. So ranks may know different names, and only ids are compared.
#pragma once

#include <map>
#include <string>

#include "format/scope.h"

namespace rollcall::netcdf {

struct Variable {
    std::string name;
    bool collective = false;  // its access, in a netCDF-4 file
    // Known only if it was defined since the file was opened, which holds on every rank or none.
    int type = 0;
    int dimensions = 0;
};

// The recorder's lock guards it.
struct File {
    static constexpr int global = -1;  // NC_GLOBAL

    format::Scope* scope = nullptr;  // null once it is closed
    std::string name;
    bool writable = false;
    bool classic = false;     // PnetCDF serves it, so access is set for the whole file
    bool collective = false;  // that access, where netCDF sets it
    bool has_refusals = false;
    std::uint64_t mode_changed = 0;  // the serial of the last call that changed a mode or an access

    std::map<std::pair<int, int>, Variable> variables;  // by group and id
    std::map<int, std::string> dimensions;
};

}  // namespace rollcall::netcdf
