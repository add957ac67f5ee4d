// Reads the connector's settings, and loads the connector that they name.
#include "below.h"

#include <charconv>
#include <map>
#include <mutex>

namespace rollcall::vol {
namespace {

constexpr const char* connector_property = "vol_connector_info";
constexpr std::string_view blanks = " \t";

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// Asked for a connector's own class, a connector has no use for the object, but HDF5 insists on one.
const H5VL_class_t* class_of(const Host& host, hid_t id) {
    std::array<void*, 32> no_object{};
    const H5VL_class_t* connector = nullptr;
    if (id > 0) host.H5VLintrospect_get_conn_cls(no_object.data(), id, H5VL_GET_CONN_LVL_CURR, &connector);
    return connector;
}

struct Choice {
    explicit Choice(std::string_view settings) {
        constexpr std::string_view by_number = "under_vol=";
        const std::size_t open = settings.find('{');
        const std::size_t close = settings.rfind('}');
        if (settings.starts_with(by_number)) {
            std::from_chars(settings.data() + by_number.size(), settings.data() + settings.size(), number);
            if (open < close && close != std::string_view::npos)
                own_settings = settings.substr(open + 1, close - open - 1);
        } else {
            name = settings.substr(0, settings.find_first_of(blanks));
            own_settings = trimmed(settings.substr(name.size()));
        }
    }

    [[nodiscard]] hid_t load(const Host& host) const {
        // It is built into HDF5, but 1.14 knows it only once it has been asked for in this way.
        if ((number == 1 || name == "pass_through") && host.H5VL_pass_through_register != nullptr) {
            return host.H5VL_pass_through_register();
        }
        if (!name.empty()) return host.H5VLregister_connector_by_name(name.c_str(), 0);
        return number >= 0 ? host.H5VLregister_connector_by_value(number, 0) : H5I_INVALID_HID;
    }

    std::string name;
    H5VL_class_value_t number = -1;
    std::string own_settings;
};

const Below& as_below(const void* info) { return *static_cast<const Below*>(info); }

herr_t compare_info(int* order, const void* one, const void* other) {
    *order = as_below(one).settings.compare(as_below(other).settings);
    return 0;
}

herr_t print_info(const void* info, char** text) {
    const std::string& settings = as_below(info).settings;
    *text = static_cast<char*>(as_below(info).host.H5allocate_memory(settings.size() + 1, true));
    if (*text != nullptr) settings.copy(*text, settings.size());
    return *text != nullptr ? 0 : -1;
}

herr_t parse_info(const char* settings, void** info) {
    Host* host = Host::at(__builtin_return_address(0));
    *info = host != nullptr ? const_cast<Below*>(Below::parse(*host, settings)) : nullptr;
    return *info != nullptr ? 0 : -1;
}

}  // namespace

H5VL_info_class_t info_class() {
    return {.size = sizeof(Below),
            .copy = [](const void* info) { return const_cast<void*>(info); },
            .cmp = compare_info,
            .free = [](void* /*info*/) { return 0; },
            .to_str = print_info,
            .from_str = parse_info};
}

const Below* Below::parse(Host& host, std::string_view settings) {
    settings = trimmed(settings);
    const Choice choice(settings);
    if (settings.empty() || choice.name == "native" || choice.number == H5_VOL_NATIVE) return native(host);
    // `rollcall run --vol` where the variable names this connector already.
    if (choice.name == "rollcall") return parse(host, choice.own_settings);
    const hid_t id = choice.load(host);
    const H5VL_class_t* connector = class_of(host, id);
    void* info = nullptr;
    if (connector == nullptr ||
        (!choice.own_settings.empty() && host.H5VLconnector_str_to_info(choice.own_settings.c_str(), id, &info) < 0)) {
        complain("HDF5 cannot load the connector that HDF5_VOL_CONNECTOR names under rollcall: ", settings);
        return nullptr;
    }
    return new (std::nothrow) Below{host, *connector, id, info, std::string(settings)};
}

const Below* Below::native(Host& host) {
    static auto& known = *new std::map<const Host*, const Below*>;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    const Below*& below = known[&host];
    if (below != nullptr) return below;
    const H5VL_class_t* connector = class_of(host, host.H5VLregister_connector_by_value(H5_VOL_NATIVE, 0));
    return below = connector != nullptr ? new (std::nothrow) Below{host, *connector} : nullptr;
}

const Below* Below::of_list(Host& host, hid_t access_list) {
    void* info = nullptr;
    host.H5Pget_vol_info(access_list, &info);
    return info != nullptr ? static_cast<const Below*>(info) : native(host);
}

Handover::Handover(const Below& below, hid_t access_list) : host_(below.host) {
    if (below.id == H5I_INVALID_HID) return;
    unsigned major = 0;
    host_.H5get_libversion(&major, nullptr, nullptr);
    // 1.14 keeps the connector's id there, and 2.x what the id stands for.
    const Property theirs{major < 2 ? below.id : reinterpret_cast<std::uintptr_t>(host_.H5I_object(below.id)),
                          below.info};
    list_ = host_.H5I_object(access_list);
    host_.H5P_peek(list_, connector_property, &before_);
    host_.H5P_poke(list_, connector_property, &theirs);
}

Handover::~Handover() {
    if (list_ != nullptr) host_.H5P_poke(list_, connector_property, &before_);
}

}  // namespace rollcall::vol
