// Reads the values given to H5Awrite by their type, so that the same numbers in another memory type still agree.
#include <xmmintrin.h>

#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#include "hdf5/describe.h"

namespace rollcall::hdf5 {
namespace {

constexpr std::size_t longest_shown = 72;

// The program may have asked for a signal on a NaN or an overflow.
class NoFloatingTraps {
  public:
    NoFloatingTraps() {
        constexpr unsigned all_masked = 0x1f80;
        _mm_setcsr(sse_ | all_masked);
        // This also masks the traps of long double.
        asm volatile("fnstenv %0" : "=m"(x87_) : : "memory");
    }
    ~NoFloatingTraps() {
        asm volatile("fldenv %0" : : "m"(x87_) : "memory");
        _mm_setcsr(sse_);
    }
    NoFloatingTraps(const NoFloatingTraps&) = delete;
    NoFloatingTraps& operator=(const NoFloatingTraps&) = delete;

  private:
    unsigned sse_ = _mm_getcsr();
    std::array<std::byte, 28> x87_{};
};

// A memory type, asked about once.
struct Part {
    Part(const Library& library, Id type, std::size_t at, const MemberNames& stored)
        : kind(library.ask<TypeClass>(Query::H5Tget_class, type)),
          offset(at),
          size(library.ask<std::size_t>(Query::H5Tget_size, type)) {
        const auto add = [&](Id id, std::size_t where) {
            parts.emplace_back(library, OwnId(library, Query::H5Tclose, id).get(), where, stored);
        };
        if (kind == TypeClass::integer || kind == TypeClass::real || kind == TypeClass::bitfield) {
            swapped = library.ask(Query::H5Tget_order, type) == 1;
            is_signed = kind == TypeClass::integer && library.ask(Query::H5Tget_sign, type) == 1;
        } else if (kind == TypeClass::string) {
            variable = library.ask(Query::H5Tis_variable_str, type) > 0;
        } else if (kind == TypeClass::enumeration || kind == TypeClass::array || kind == TypeClass::sequence) {
            add(library.ask<Id>(Query::H5Tget_super, type), 0);
        } else if (kind == TypeClass::compound) {
            for (int member = 0, count = library.ask(Query::H5Tget_nmembers, type); member < count; ++member) {
                // HDF5 passes over a member that the attribute lacks, so it may hold anything.
                if (!stored.contains(member_name(library, type, member))) continue;
                add(library.ask<Id>(Query::H5Tget_member_type, type, member),
                    library.ask<std::size_t>(Query::H5Tget_member_offset, type, member));
            }
        }
    }

    TypeClass kind;
    std::size_t offset;
    std::size_t size;
    bool swapped = false;
    bool is_signed = false;
    bool variable = false;
    std::vector<Part> parts;
};

template <class T>
T load(const char* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof(value));
    return value;
}

class Reader {
  public:
    void read(const Part& type, const char* bytes, std::size_t count) {
        for (std::size_t at = 0; at < count; ++at) read(type, bytes + at * type.size);
    }

    Values values;

  private:
    void read(const Part& type, const char* bytes) {
        switch (type.kind) {
            case TypeClass::integer:
            case TypeClass::bitfield:
            case TypeClass::real:
                return read_number(type, bytes);
            case TypeClass::string: {
                const char* text = type.variable ? load<const char*>(bytes) : bytes;
                std::string_view view(text,
                                      text == nullptr ? 0 : strnlen(text, type.variable ? SIZE_MAX / 2 : type.size));
                // Fortran pads with spaces.
                view = view.substr(0, view.find_last_not_of(' ') + 1);
                values.hash = hash_text(view, values.hash);
                return show([&] { return '"' + std::string(view.substr(0, longest_shown)) + '"'; });
            }
            case TypeClass::enumeration:
            case TypeClass::array:
                return read(type.parts[0], bytes, type.size / std::max<std::size_t>(type.parts[0].size, 1));
            case TypeClass::sequence:
                if (const auto* elements = load<const char*>(bytes + sizeof(std::size_t))) {
                    read(type.parts[0], elements, load<std::size_t>(bytes));
                }
                return;
            case TypeClass::compound:
                for (const Part& member : type.parts) read(member, bytes + member.offset);
                return;
            default:
                return;  // references and opaque types may hold pointers
        }
    }

    void read_number(const Part& type, const char* bytes) {
        std::array<char, 16> ordered{};
        if (type.size > (type.kind == TypeClass::real ? 16 : 8)) return;
        for (std::size_t at = 0; at < type.size; ++at) ordered[at] = bytes[type.swapped ? type.size - 1 - at : at];
        if (type.kind == TypeClass::real && type.size >= sizeof(float)) {
            const double value = type.size == sizeof(float)    ? load<float>(ordered.data())
                                 : type.size == sizeof(double) ? load<double>(ordered.data())
                                                               : static_cast<double>(load<long double>(ordered.data()));
            if (std::abs(value) < 1e15 && value == std::trunc(value)) return add(static_cast<std::int64_t>(value));
            values.hash = mix(values.hash, std::isnan(value) ? 0 : std::bit_cast<std::uint64_t>(value));
            return show([&] {
                std::array<char, 32> digits{};
                return std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
            });
        }
        const unsigned spare_bits = 64 - 8 * type.size;
        const auto raw = load<std::uint64_t>(ordered.data());
        type.is_signed ? add(static_cast<std::int64_t>(raw << spare_bits) >> spare_bits) : add(raw);
    }

    template <class Integer>
    void add(Integer value) {
        values.hash = mix(values.hash, static_cast<std::uint64_t>(value));
        show([&] { return std::to_string(value); });
    }

    template <class Render>
    void show(Render render) {
        if (cut_) return;
        cut_ = values.shown.size() > longest_shown;
        values.shown += (values.shown.empty() ? "" : ", ") + (cut_ ? "..." : render());
    }

    bool cut_ = false;
};

}  // namespace

std::string member_name(const Library& library, Id type, int member) {
    char* given = library.ask<char*>(Query::H5Tget_member_name, type, member);
    std::string name = given != nullptr ? given : "";
    library.ask(Query::H5free_memory, given);
    return name;
}

void add_member_names(const Library& library, Id type, MemberNames& names) {
    const auto look_into = [&](Id part) {
        add_member_names(library, OwnId(library, Query::H5Tclose, part).get(), names);
    };
    const auto kind = library.ask<TypeClass>(Query::H5Tget_class, type);
    if (kind == TypeClass::array || kind == TypeClass::sequence) look_into(library.ask<Id>(Query::H5Tget_super, type));
    const int count = kind == TypeClass::compound ? library.ask(Query::H5Tget_nmembers, type) : 0;
    for (int member = 0; member < count; ++member) {
        names.insert(member_name(library, type, member));
        look_into(library.ask<Id>(Query::H5Tget_member_type, type, member));
    }
}

std::vector<std::uint64_t> hash_each_value(const Library& library, Id type, const char* values, std::size_t count) {
    const NoFloatingTraps quiet;
    MemberNames members;
    add_member_names(library, type, members);
    const Part part(library, type, 0, members);
    Reader reader;
    std::vector<std::uint64_t> hashes(count);
    for (std::size_t at = 0; at < count; ++at) {
        reader.read(part, values + at * part.size, 1);
        hashes[at] = std::exchange(reader.values.hash, 0);
    }
    return hashes;
}

Values describe_values(const Library& library, Id type, const void* values, std::uint64_t count,
                       const MemberNames& stored) {
    const NoFloatingTraps quiet;
    Reader reader;
    reader.read(Part(library, type, 0, stored), static_cast<const char*>(values), count);
    // So that values which differ only further on do not read alike.
    if (reader.values.shown.size() > longest_shown) {
        reader.values.shown += " (checksum " + std::to_string(reader.values.hash % 100'000) + ")";
    }
    return reader.values;
}

}  // namespace rollcall::hdf5
