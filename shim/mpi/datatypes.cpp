// Works a datatype's signature out from how it was built.
#include "mpi/datatypes.h"

#include <vector>

#include "mpi/query.h"
#include "process/process.h"

namespace rollcall::mpi {
namespace {

struct Envelope {
    std::int64_t integers = 0;
    std::int64_t addresses = 0;
    std::int64_t counts = 0;
    std::int64_t types = 0;
};

// Where the large-count query exists, the other one fails on types that were built with large counts.
bool has_large_counts() { return query::type_get_envelope_c.address() != nullptr; }

Envelope envelope_of(Word type) {
    Envelope envelope;
    int combiner = 0;
    if (has_large_counts()) {
        query::type_get_envelope_c(type, &envelope.integers, &envelope.addresses, &envelope.counts, &envelope.types,
                                   &combiner);
        return envelope;
    }
    std::array<int, 3> sizes{};
    query::type_get_envelope(type, sizes.data(), &sizes[1], &sizes[2], &combiner);
    return {.integers = sizes[0], .addresses = sizes[1], .types = sizes[2]};
}

// Types that hold the same kind of number in the same size, such as MPI_LONG and MPI_INT64_T, count as one.
Payload predefined(Word type, std::int64_t size) {
    std::array<char, 256> text{};
    int length = 0;
    query::type_get_name(type, text.data(), &length);
    const std::string_view name(text.data());
    const auto says = [name](std::string_view part) { return name.find(part) != std::string_view::npos; };
    if (name == "MPI_PACKED") return any_payload;
    const bool pair = name.starts_with("MPI_2") || (name.ends_with("_INT") && name != "MPI_INT" && !says("LONG_LONG"));
    if (name == "MPI_BYTE" || pair || !name.starts_with("MPI_") || size == 0) {
        return {size, size == 0 ? 0 : format::any_signature};
    }
    if (says("COMPLEX")) return {size, 2 * format::weight(format::Element::real, size / 2)};
    const bool real = says("FLOAT") || says("DOUBLE") || says("REAL");
    return {size, format::weight(real ? format::Element::real : format::Element::integer, size)};
}

// How many types and numbers one description may ask MPI for. MPI copies each part as it hands it out, so a type that
// is nested thousands deep, or uses one part many times over, is taken to match anything.
struct Allowance {
    std::int64_t types = 256;
    std::int64_t numbers = 1 << 16;
};

Payload describe(const Abi& abi, Word type, Allowance& allowance) {
    std::int64_t size = 0;
    if (query::type_size(type, &size) != 0 || size < 0) return any_payload;
    const Envelope envelope = envelope_of(type);
    if (envelope.types == 0) return predefined(type, size);
    allowance.numbers -= envelope.integers + envelope.addresses + envelope.counts;
    if (--allowance.types < 0 || allowance.numbers < 0) return any_payload;

    std::vector<int> integers(envelope.integers + 1);
    std::vector<Word> addresses(envelope.addresses + 1);
    std::vector<std::int64_t> counts(envelope.counts + 1);
    std::vector<Word> types(envelope.types);
    const int failed =
        has_large_counts()
            ? query::type_get_contents_c(type, envelope.integers, envelope.addresses, envelope.counts, envelope.types,
                                         integers.data(), addresses.data(), counts.data(), types.data())
            : query::type_get_contents(type, envelope.integers, envelope.addresses, envelope.types, integers.data(),
                                       addresses.data(), types.data());
    if (failed != 0) return any_payload;

    Payload whole{size, 0};
    for (std::size_t at = 0; at < types.size(); ++at) {
        Word part_type = abi.handle_at(reinterpret_cast<Word>(types.data()), at);
        Payload part = describe(abi, part_type, allowance);
        // Only a struct has several parts. Its block lengths follow its count.
        const std::int64_t repeats = types.size() == 1     ? (part.bytes > 0 ? size / part.bytes : 0)
                                     : envelope.counts > 0 ? counts[at + 1]
                                                           : integers[at + 1];
        part = part.times(repeats);
        if (part.bytes == format::any_bytes) whole.bytes = format::any_bytes;
        const bool unknown = part.signature == format::any_signature || whole.signature == format::any_signature;
        whole.signature = unknown ? format::any_signature : whole.signature + part.signature;
        if (envelope_of(part_type).types > 0) query::type_free(&part_type);
    }
    return whole;
}

}  // namespace

Payload Datatypes::learn(Held& held, Word type) {
    if (!abi_.plausible_type(type)) return any_payload;
    const Payload payload = held.without_lock([&] {
        Payload described = any_payload;
        Allowance allowance;
        guarded([&] { described = describe(abi_, type, allowance); });
        return described;
    });
    if (known_.full()) {
        known_.clear();
        has_overflowed_ = true;
    }
    if (known_.find(type) == nullptr) known_.insert(type, payload);
    return payload;
}

}  // namespace rollcall::mpi
