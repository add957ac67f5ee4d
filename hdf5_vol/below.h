// The connector underneath, which does the work: HDF5's native one, unless the settings name another.
#pragma once

#include <string>

#include "host.h"

namespace rollcall::vol {

// This is also the connector's "info" in a file access list. It never changes and is never freed, so HDF5 can copy
// and drop it at any time without a call that would clear the error stack.
struct Below {
    // The settings are "NAME [its own settings]", or "under_vol=NUMBER;under_info={its own settings}".
    static const Below* parse(Host& host, std::string_view settings);
    static const Below* native(Host& host);
    static const Below* of_list(Host& host, hid_t access_list);

    Host& host;
    // Called directly. HDF5's public H5VL functions would add entries to the error stack, and print it once more.
    const H5VL_class_t& connector;
    hid_t id = H5I_INVALID_HID;  // the native connector reads neither this nor the info
    void* info = nullptr;
    std::string settings;
};

H5VL_info_class_t info_class();

// Makes an access list name the connector below for the length of a call. A copy of the list would duplicate its
// communicator, which is collective.
class Handover {
  public:
    Handover(const Below& below, hid_t access_list);
    ~Handover();
    Handover(const Handover&) = delete;
    Handover& operator=(const Handover&) = delete;

  private:
    struct Property {
        std::uintptr_t connector;
        const void* info;
    };

    const Host& host_;
    void* list_ = nullptr;
    Property before_{};
};

}  // namespace rollcall::vol
