// The arithmetic of signatures, modulo a prime.
#include "mpi/signature.h"

namespace rollcall::mpi {
namespace {

using format::signature_prime;

std::uint64_t modular_product(std::uint64_t a, std::uint64_t b) {
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b % signature_prime);
}

std::uint64_t modular_power(std::uint64_t base, std::uint64_t exponent) {
    std::uint64_t result = 1;
    for (; exponent != 0; exponent /= 2, base = modular_product(base, base)) {
        if (exponent % 2 != 0) result = modular_product(result, base);
    }
    return result;
}

// x is a primitive root, so no power of it that a size can reach is 1.
std::uint64_t x_to_the(std::int64_t bytes) { return modular_power(37, bytes); }

}  // namespace

format::Pattern untyped_pattern(std::int64_t bytes, std::string_view name) {
    format::Pattern pattern{.bytes = bytes};
    pattern.name.assign(name);
    return pattern;
}

format::Pattern plain_pattern(format::Element element, std::int64_t size, std::int64_t count, std::string_view name) {
    format::Pattern pattern = untyped_pattern(size * count, name);
    pattern.signature = format::signature_of(element, size);
    pattern.runs[pattern.run_count++] = {static_cast<std::uint64_t>(count), static_cast<std::uint8_t>(size), element};
    return pattern;
}

void PatternBuilder::append(const format::Pattern& part, std::int64_t bytes) {
    if (bytes <= 0 || part.bytes <= 0) return;
    if (whole_.bytes == 0) first_ = part;
    is_untyped_ = is_untyped_ || part.signature == format::any_signature;
    is_uniform_ = is_uniform_ && part.signature == first_.signature && part.bytes == first_.bytes;
    if (part.name.view() != first_.name.view()) first_.name.assign("");

    const std::uint64_t own = modular_product(part.signature, x_to_the(bytes) - 1);
    polynomial_ = (polynomial_ + modular_product(own, x_to_the(whole_.bytes))) % signature_prime;
    whole_.bytes += bytes;

    if (is_untyped_) return;
    if (part.run_count == 1 && part.is_cut == 0) return append_run(part.runs[0], bytes / part.bytes);
    for (std::int64_t left = bytes / part.bytes; left > 0 && whole_.is_cut == 0; --left) {
        for (std::size_t at = 0; at < part.run_count; ++at) append_run(part.runs[at], 1);
        whole_.is_cut |= part.is_cut;
    }
}

void PatternBuilder::append_run(format::ElementRun run, std::int64_t repeats) {
    if (whole_.is_cut != 0) return;
    run.count = run.count * repeats;
    format::ElementRun* last = whole_.run_count > 0 ? &whole_.runs[whole_.run_count - 1] : nullptr;
    if (last != nullptr && last->element == run.element && last->size == run.size) {
        last->count = last->count + run.count;
    } else if (whole_.run_count < whole_.runs.size()) {
        whole_.runs[whole_.run_count++] = run;
    } else {
        whole_.is_cut = 1;
    }
}

format::Pattern PatternBuilder::finish() const {
    if (is_uniform_) return first_;
    if (is_untyped_) return untyped_pattern(1);
    format::Pattern pattern = whole_;
    const std::uint64_t inverse = modular_power(x_to_the(whole_.bytes) - 1, signature_prime - 2);
    pattern.signature = modular_product(polynomial_, inverse);
    return pattern;
}

}  // namespace rollcall::mpi
