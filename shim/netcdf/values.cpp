// Converts numbers as the libraries do, and puts them and text into words.
#include "netcdf/values.h"

#include <climits>
#include <cmath>
#include <cstdio>

#include "format/hash.h"

namespace rollcall::netcdf {
namespace {

struct AtomicType {
    const char* name;
    Suffix in_memory;
};
// By nc_type.
constexpr std::array<AtomicType, string_type + 1> atomic_types{{{"NC_NAT", Suffix::none},
                                                                {"NC_BYTE", Suffix::of_schar},
                                                                {"NC_CHAR", Suffix::of_text},
                                                                {"NC_SHORT", Suffix::of_short},
                                                                {"NC_INT", Suffix::of_int},
                                                                {"NC_FLOAT", Suffix::of_float},
                                                                {"NC_DOUBLE", Suffix::of_double},
                                                                {"NC_UBYTE", Suffix::of_uchar},
                                                                {"NC_USHORT", Suffix::of_ushort},
                                                                {"NC_UINT", Suffix::of_uint},
                                                                {"NC_INT64", Suffix::of_longlong},
                                                                {"NC_UINT64", Suffix::of_ulonglong},
                                                                {"NC_STRING", Suffix::of_string}}};
constexpr std::size_t most_values_shown = 4;
constexpr std::size_t most_characters_shown = 80;

bool is_atomic(int type) { return type > 0 && type <= string_type; }

template <class T>
T element(const void* values, std::size_t index) {
    T value;
    std::memcpy(&value, static_cast<const char*>(values) + index * sizeof(T), sizeof(T));
    return value;
}

// A long double holds each of these exactly.
long double number_at(Suffix type, const void* values, std::size_t index) {
    switch (type) {
        case Suffix::of_schar:
            return element<signed char>(values, index);
        case Suffix::of_short:
            return element<short>(values, index);
        case Suffix::of_ushort:
            return element<unsigned short>(values, index);
        case Suffix::of_int:
            return element<int>(values, index);
        case Suffix::of_uint:
            return element<unsigned>(values, index);
        case Suffix::of_long:
        case Suffix::of_longlong:
            return element<long long>(values, index);
        case Suffix::of_ulonglong:
            return element<unsigned long long>(values, index);
        case Suffix::of_float:
            return element<float>(values, index);
        case Suffix::of_double:
            return element<double>(values, index);
        default:
            return element<unsigned char>(values, index);
    }
}

// With as few digits as tell it from every other value of its type.
template <class Real>
std::string real_in_words(Real value) {
    std::array<char, 40> text{};
    for (int digits = std::numeric_limits<Real>::digits10; digits <= std::numeric_limits<Real>::max_digits10;
         ++digits) {
        std::snprintf(text.data(), text.size(), "%.*g", digits, static_cast<double>(value));
        if (static_cast<Real>(std::strtod(text.data(), nullptr)) == value) break;
    }
    return text.data();
}

std::string number_in_words(long double value, Suffix in_file) {
    if (std::isnan(value)) return "NaN";
    if (in_file == Suffix::of_float) return real_in_words(static_cast<float>(value));
    if (in_file == Suffix::of_double) return real_in_words(static_cast<double>(value));
    if (value <= -0x1p63L - 1 || value >= 0x1p64L) return "out of range";
    return value < 0 ? std::to_string(static_cast<long long>(value))
                     : std::to_string(static_cast<unsigned long long>(value));
}

// A program may trap on floating-point exceptions, or test for them. Converting its values must raise none.
class QuietArithmetic {
  public:
    QuietArithmetic() : sse_(__builtin_ia32_stmxcsr()) {
        constexpr unsigned all_masked = 0x1f80;
        __builtin_ia32_ldmxcsr(sse_ | all_masked);
        asm volatile("fnstenv %0" : "=m"(x87_) : : "memory");  // which also masks them
    }
    ~QuietArithmetic() {
        asm volatile("fldenv %0" : : "m"(x87_) : "memory");
        __builtin_ia32_ldmxcsr(sse_);
    }
    QuietArithmetic(const QuietArithmetic&) = delete;
    QuietArithmetic& operator=(const QuietArithmetic&) = delete;

  private:
    unsigned sse_;
    std::array<std::uint32_t, 7> x87_{};
};

void add_text(Values& values, std::string_view text, bool shown) {
    values.hash = hash_text(text, values.hash);
    if (!shown) return;
    values.shown += '"';
    for (const char c : text.substr(0, most_characters_shown)) values.shown += c >= 0 && c < ' ' ? ' ' : c;
    values.shown += text.size() > most_characters_shown ? "...\"" : "\"";
}

}  // namespace

std::string type_name(int type) { return is_atomic(type) ? atomic_types[type].name : std::to_string(type); }

Values describe_values(int type, Suffix in_memory, const void* values, std::size_t count) {
    Values described;
    if (!is_atomic(type) || values == nullptr || count > INT_MAX) return described;
    const Suffix in_file = atomic_types[type].in_memory;
    // The library refuses numbers for text.
    if (in_memory != Suffix::none && (type == char_type || type == string_type)) return described;
    const auto* characters = static_cast<const char*>(values);
    if (type == char_type) {
        // What follows the end of the text in a fixed buffer is not meant to be read.
        add_text(described, {characters, strnlen(characters, count)}, true);
        return described;
    }
    const QuietArithmetic quiet;
    for (std::size_t index = 0; index < count; ++index) {
        const bool shown = index < most_values_shown;
        if (index > 0 && index <= most_values_shown) described.shown += shown ? " " : " ...";
        if (type == string_type) {
            const auto* text = element<const char*>(values, index);
            add_text(described, text != nullptr ? text : "", shown);
        } else {
            const std::string number =
                number_in_words(number_at(in_memory != Suffix::none ? in_memory : in_file, values, index), in_file);
            described.hash = hash_text(number, described.hash);
            if (shown) described.shown += number;
        }
    }
    return described;
}

}  // namespace rollcall::netcdf
