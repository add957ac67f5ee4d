// Names, shapes, types, chunking and filters, in words.
#include "hdf5/describe.h"

#include <algorithm>

#include "hdf5/objects.h"

namespace rollcall::hdf5 {
namespace {

constexpr int most_dimensions = 32;
constexpr int datatype_id = 3;   // H5I_DATATYPE
constexpr int dataspace_id = 4;  // H5I_DATASPACE
using Dimensions = std::array<std::uint64_t, most_dimensions>;

// Older h5py replaces an attribute through a random name, which is another on each rank.
std::string attribute_name(const char* name) {
    const std::string_view text = name != nullptr ? name : "";
    const bool random = text.size() == 32 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
    return std::string(random ? "(temporary name)" : text);
}

std::string list(const std::uint64_t* sizes, int count) {
    std::string text = "(";
    for (int at = 0; at < count; ++at) {
        text += (at > 0 ? ", " : "") + (sizes[at] == UINT64_MAX ? "unlimited" : std::to_string(sizes[at]));
    }
    return text + ")";
}

std::string type_name(const Library& library, Id type) {
    const auto size = library.ask<std::size_t>(Query::H5Tget_size, type);
    const auto number = [&](const char* name) {
        return name + std::to_string(8 * size) + (library.ask(Query::H5Tget_order, type) == 1 ? " big-endian" : "");
    };
    const auto base = [&] {
        return type_name(library, OwnId(library, Query::H5Tclose, library.ask<Id>(Query::H5Tget_super, type)).get());
    };
    switch (library.ask<TypeClass>(Query::H5Tget_class, type)) {
        case TypeClass::integer:
            return number(library.ask(Query::H5Tget_sign, type) == 0 ? "uint" : "int");
        case TypeClass::real:
            return number("float");
        case TypeClass::string:
            return library.ask(Query::H5Tis_variable_str, type) > 0 ? "string of any length"
                                                                    : "string of " + std::to_string(size) + " bytes";
        case TypeClass::enumeration:
            return "enum of " + base();
        case TypeClass::sequence:
            return "sequence of " + base();
        case TypeClass::array:
            return std::to_string(size) + "-byte array of " + base();
        case TypeClass::compound: {
            std::string text = "{";
            for (int member = 0, count = library.ask(Query::H5Tget_nmembers, type); member < count; ++member) {
                const OwnId part(library, Query::H5Tclose, library.ask<Id>(Query::H5Tget_member_type, type, member));
                text.append(member > 0 ? ", " : "").append(member_name(library, type, member)).append(": ");
                text += type_name(library, part.get());
            }
            return text + "}";
        }
        default:
            return std::to_string(size) + "-byte type";
    }
}

class Fields {
  public:
    explicit Fields(const Library& library) : library_(library) {}

    void add(std::string_view key, std::string_view value) {
        text.append(1, format::field_separator).append(key).append("=").append(value);
    }

    void add_space(Id space) {
        if (library_.ask(Query::H5Iget_type, space) != dataspace_id) return;
        Dimensions now{};
        Dimensions most{};
        const int count = library_.ask(Query::H5Sget_simple_extent_dims, space, now.data(), most.data());
        add("shape", list(now.data(), count));
        if (now != most) add("largest shape", list(most.data(), count));
    }

    void add_fill_value(Id creation, Id type) {
        constexpr int user_defined = 2;
        int status = 0;
        library_.ask(Query::H5Pfill_value_defined, creation, &status);
        if (status != user_defined) return;
        std::array<char, 16> number{};
        const auto kind = library_.ask<TypeClass>(Query::H5Tget_class, type);
        if ((kind == TypeClass::integer || kind == TypeClass::real) &&
            library_.ask<std::size_t>(Query::H5Tget_size, type) <= number.size() &&
            library_.ask(Query::H5Pget_fill_value, creation, type, number.data()) >= 0) {
            add("fill value", describe_values(library_, type, number.data(), 1).shown);
        }
    }

    void add_storage(Id creation) {
        constexpr int compact = 0;
        constexpr int chunked = 2;
        const int layout = library_.ask(Query::H5Pget_layout, creation);
        if (layout == compact) add("layout", "compact");
        if (layout != chunked) return;
        Dimensions chunk{};
        add("chunks", list(chunk.data(), library_.ask(Query::H5Pget_chunk, creation, most_dimensions, chunk.data())));
        std::string filters;
        for (int at = 0, count = library_.ask(Query::H5Pget_nfilters, creation); at < count; ++at) {
            unsigned flags = 0;
            std::array<unsigned, 8> settings{};
            std::size_t used = settings.size();
            const int id = library_.ask(Query::H5Pget_filter2, creation, at, &flags, &used, settings.data(),
                                        std::size_t{0}, nullptr, nullptr);
            constexpr std::array names{"", "gzip", "shuffle", "fletcher32", "szip", "nbit", "scaleoffset"};
            filters += at > 0 ? " + " : "";
            filters += id > 0 && id < std::ssize(names) ? names[id] : "filter " + std::to_string(id);
            for (const unsigned setting : std::span(settings).first(std::min(used, settings.size()))) {
                filters += " " + std::to_string(setting);
            }
        }
        if (!filters.empty()) add("filters", filters);
    }

    std::string text;

  private:
    const Library& library_;
};

}  // namespace

Target::Target(const Operation& operation) : path(join_path(operation.location->path, operation.name)) {
    if (operation.attribute != nullptr) {
        attribute = attribute_name(operation.attribute);
    } else if (operation.location->attribute) {
        attribute = operation.location->attribute->name;
    }
    const std::string_view name = operation.name != nullptr ? operation.name : ".";
    direct = attribute.empty() ? name.find('/') == std::string_view::npos : name == ".";
    const bool anonymous =
        operation.name == nullptr && attribute.empty() &&
        (info(operation.call).shape == Shape::h5_open || info(operation.call).shape == Shape::h5_create ||
         info(operation.call).shape == Shape::h5_commit);
    if (anonymous) path.clear();
}

std::string Target::subject() const {
    return (path.empty() ? "(an object without a path)" : path) + (attribute.empty() ? "" : "@" + attribute);
}

std::string describe(const Library& library, const Operation& operation, const Target& target, format::Record& record) {
    Fields fields(library);
    std::uint64_t values_hash = 0;
    bool second_lost = false;  // here, though the other ranks may have its path
    if (operation.second != nullptr) {
        const std::string path = join_path(operation.second->path, operation.second_name);
        if (!path.empty()) fields.add(record.call == info(Call::H5Lmove).operation ? "to" : "from", path);
        second_lost = path.empty() && operation.second->file->lost_paths;
    }
    if (operation.text != nullptr)
        fields.add(record.call == info(Call::H5Oset_comment).operation ? "comment" : "target", operation.text);
    if (operation.second_text != nullptr) {
        fields.add(operation.text != nullptr ? "object" : "to", attribute_name(operation.second_text));
    }
    if (operation.number != nullptr) fields.add("index", std::to_string(*operation.number));
    if (operation.extent != nullptr) fields.add("extent", list(operation.extent, operation.location->dimensions));
    if (operation.space != 0) fields.add_space(operation.space);
    if (operation.type != 0 && library.ask(Query::H5Iget_type, operation.type) == datatype_id) {
        if (operation.values != nullptr) {
            const Attribute* stored = operation.location->attribute.get();
            const Values values = stored != nullptr ? describe_values(library, operation.type, operation.values,
                                                                      stored->elements, stored->members)
                                                    : Values{};
            fields.add("value", values.shown);
            values_hash = values.hash;
        } else {
            fields.add("type", type_name(library, operation.type));
            if (library.usable(operation.creation)) {
                fields.add_storage(operation.creation);
                fields.add_fill_value(operation.creation, operation.type);
            }
        }
    }

    const bool names_child =
        target.attribute.empty() && operation.name != nullptr && operation.name != std::string_view(".");
    const std::string_view path = target.path;
    const std::string_view parent = names_child ? path.substr(0, path.rfind('/') + 1) : path;
    const std::string given = join_path("/", names_child ? operation.name : "");
    const std::string leaf = !names_child    ? target.attribute
                             : !path.empty() ? std::string(path.substr(parent.size()))
                                             : given.substr(given.rfind('/') + 1);
    record.tag = static_cast<std::int32_t>(hash_text(fields.text, hash_text(leaf, values_hash)) >> 33U);
    // Without addresses there is no telling whether two paths lead to one object.
    const bool comparable = !path.empty() && !second_lost && !operation.location->file->asynchronous;
    record.signature = comparable ? hash_text(parent) : format::any_signature;
    if (second_lost) record.peer = format::any_peer;  // which lets the tags differ
    record.extra = target.direct ? operation.location->address : 0;
    return target.subject() + fields.text;
}

}  // namespace rollcall::hdf5
