// Works a datatype's signature out from how it was built.
#include "mpi/datatypes.h"

#include <vector>

#include "mpi/query.h"
#include "mpi/signature.h"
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

struct Described {
    std::int64_t bytes = format::any_bytes;
    format::Pattern pattern = untyped_pattern(1);
    bool matches_any_size = true;  // in a collective
};

// Types that hold the same kind of number in the same size, such as MPI_LONG and MPI_INT64_T, count as one.
Described predefined(Word type, std::int64_t size) {
    std::array<char, 256> text{};
    int length = 0;
    query::type_get_name(type, text.data(), &length);
    const std::string_view name(text.data());
    const auto says = [name](std::string_view part) { return name.find(part) != std::string_view::npos; };
    if (name == "MPI_PACKED" || name == "MPI_BYTE") return {size, untyped_pattern(1, name), name == "MPI_PACKED"};
    if (!name.starts_with("MPI_") || size == 0 || size > 64) return {size, untyped_pattern(1), false};

    const bool real = says("FLOAT") || says("DOUBLE") || says("REAL") || says("COMPLEX");
    const format::Element element = real ? format::Element::real : format::Element::integer;
    const std::int64_t count = (name.starts_with("MPI_2") ? 2 : 1) * (says("COMPLEX") ? 2 : 1);
    const bool with_index = name.ends_with("_INT") && name != "MPI_INT" && !says("LONG_LONG");
    if (!with_index) return {size, plain_pattern(element, size / count, count, name), false};

    constexpr std::int64_t index_size = sizeof(int);
    PatternBuilder pair;
    pair.append(plain_pattern(element, size - index_size), size - index_size);
    pair.append(plain_pattern(format::Element::integer, index_size), index_size);
    Described described{size, pair.finish(), false};
    described.pattern.name.assign(name);
    return described;
}

// How many types and numbers one description may ask MPI for. MPI copies each part as it hands it out, so a type that
// is nested thousands deep, or uses one part many times over, is taken to match anything.
struct Allowance {
    std::int64_t types = 256;
    std::int64_t numbers = 1 << 16;
};

Described describe(const Abi& abi, Word type, Allowance& allowance) {
    std::int64_t size = 0;
    if (query::type_size(type, &size) != 0 || size < 0) return {};
    const Envelope envelope = envelope_of(type);
    if (envelope.types == 0) return predefined(type, size);
    allowance.numbers -= envelope.integers + envelope.addresses + envelope.counts;
    if (--allowance.types < 0 || allowance.numbers < 0) return {size};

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
    if (failed != 0) return {size};

    PatternBuilder whole;
    bool matches_any_size = false;
    for (std::size_t at = 0; at < types.size(); ++at) {
        Word part_type = abi.handle_at(reinterpret_cast<Word>(types.data()), at);
        const Described part = describe(abi, part_type, allowance);
        // Only a struct has several parts. Its block lengths follow its count.
        const std::int64_t bytes =
            types.size() == 1 ? size : part.bytes * (envelope.counts > 0 ? counts[at + 1] : integers[at + 1]);
        whole.append(part.pattern, part.bytes == format::any_bytes ? size : bytes);
        matches_any_size = matches_any_size || part.matches_any_size;
        if (envelope_of(part_type).types > 0) query::type_free(&part_type);
    }
    return {size, whole.finish(), matches_any_size};
}

// Its place in the log. Where there is no room, it is taken to match any type.
format::PatternIndex keep_pattern(const Held& held, const format::Pattern& pattern) {
    const std::span table = format::table<format::Pattern>(held->header, format::patterns);
    std::uint64_t& used = held->header.sections[format::patterns].used;
    const auto found = std::ranges::find_if(table.first(used), [&](const format::Pattern& kept) {
        return kept.signature == pattern.signature && kept.bytes == pattern.bytes &&
               kept.name.view() == pattern.name.view();
    });
    if (found == table.end()) {
        held->header.flags |= format::Header::forms_left;
        return format::PatternIndex::untyped;
    }
    if (found == table.first(used).end()) {
        *found = pattern;
        format::publish(used, used + 1);
    }
    return static_cast<format::PatternIndex>(found - table.begin() + static_cast<int>(format::PatternIndex::first));
}

}  // namespace

Datatypes::Known Datatypes::learn(Held& held, Word type) {
    if (!abi_.plausible_type(type)) return {};
    const Described described = held.without_lock([&] {
        Described found;
        Allowance allowance;
        guarded([&] { found = describe(abi_, type, allowance); });
        return found;
    });
    const Known known{
        described.matches_any_size ? any_payload : Payload{described.bytes, described.pattern.signature},
        {described.bytes, described.bytes > 0 ? keep_pattern(held, described.pattern) : format::PatternIndex::untyped}};
    if (known_.full()) {
        known_.clear();
        has_overflowed_ = true;
    }
    if (known_.find(type) == nullptr) known_.insert(type, known);
    return known;
}

}  // namespace rollcall::mpi
