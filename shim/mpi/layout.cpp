// Works a datatype's bytes out from how it was built.
#include "mpi/layout.h"

#include <numeric>

#include "mpi/query.h"
#include "process/process.h"

namespace rollcall::mpi {
namespace {

// Gathers copies of layouts into one.
class Runs {
  public:
    // `count` copies of `part`, `stride` bytes apart, the first at `offset`.
    void add(const Layout& part, std::int64_t offset, std::int64_t count, std::int64_t stride) {
        if (count <= 0) return;
        exact_ = exact_ && part.exact;
        overlaps_ = overlaps_ || part.overlaps_itself;
        const std::span<const ByteRun> runs = part.runs();
        if (runs.size() == 1 && runs[0].bytes == stride) return append({offset + runs[0].offset, count * stride});
        for (std::int64_t copy = 0; copy < count && exact_ && !runs.empty(); ++copy) {
            for (const ByteRun& run : runs) append({offset + copy * stride + run.offset, run.bytes});
        }
    }

    [[nodiscard]] bool exact() const { return exact_; }

    Layout finish() {
        if (!exact_ || runs_.empty()) return {.exact = exact_};
        std::ranges::sort(runs_, {}, &ByteRun::offset);
        Layout whole{.exact = true, .overlaps_itself = overlaps_, .pieces = {runs_.front()}};
        for (const ByteRun& run : std::span(runs_).subspan(1)) {
            ByteRun& last = whole.pieces.back();
            whole.overlaps_itself = whole.overlaps_itself || run.offset < last.end();
            if (run.offset > last.end()) {
                whole.pieces.push_back(run);
            } else {
                last.bytes = std::max(last.end(), run.end()) - last.offset;
            }
        }
        whole.bounds = {runs_.front().offset, whole.pieces.back().end() - runs_.front().offset};
        if (whole.pieces.size() == 1) whole.pieces.clear();
        return whole;
    }

  private:
    void append(ByteRun run) {
        if (++steps_ > Layout::most_runs) {
            exact_ = false;
        } else {
            runs_.push_back(run);
        }
    }

    std::vector<ByteRun> runs_;
    std::size_t steps_ = 0;
    bool exact_ = true;
    bool overlaps_ = false;
};

Layout copies(const Layout& part, std::int64_t count, std::int64_t stride, std::int64_t offset = 0) {
    Runs runs;
    runs.add(part, offset, count, stride);
    return runs.finish();
}

// The arguments that a type was made with. Each constructor's numbers are in the order of its parameters.
struct Recipe {
    std::optional<Combiner> combiner;
    std::vector<std::int64_t> numbers;
    std::vector<ElementLayout> parts;
};

Layout lay_out_subarray(const Abi& abi, const Recipe& recipe) {
    const std::vector<std::int64_t>& numbers = recipe.numbers;
    const std::int64_t dimensions = numbers[0];
    const bool last_is_fastest = numbers.back() == abi.order_c;
    Layout whole = recipe.parts[0].layout;
    std::int64_t stride = recipe.parts[0].extent;
    for (std::int64_t step = 0; step < dimensions; ++step) {
        const std::int64_t size_at = last_is_fastest ? dimensions - step : 1 + step;
        whole = copies(whole, numbers[size_at + dimensions], stride, numbers[size_at + 2 * dimensions] * stride);
        stride *= numbers[size_at];
    }
    return whole;
}

// The indexed types and the struct: a count, the lengths of the blocks, and then their displacements.
Layout lay_out_blocks(const Recipe& recipe, bool one_length, bool in_bytes) {
    const std::int64_t count = recipe.numbers[0];
    const std::int64_t* lengths = recipe.numbers.data() + 1;
    const std::int64_t* displacements = lengths + (one_length ? 1 : count);
    Runs runs;
    for (std::int64_t block = 0; block < count && runs.exact(); ++block) {
        const ElementLayout& part = recipe.parts[recipe.combiner == Combiner::structure ? block : 0];
        runs.add(part.layout, displacements[block] * (in_bytes ? 1 : part.extent), lengths[one_length ? 0 : block],
                 part.extent);
    }
    return runs.finish();
}

Layout lay_out(const Abi& abi, const Recipe& recipe) {
    if (!recipe.combiner) return {};
    const std::vector<std::int64_t>& numbers = recipe.numbers;
    const auto& [part, extent, grid] = recipe.parts[0];
    switch (*recipe.combiner) {
        case Combiner::dup:
        case Combiner::resized:
            return part;
        case Combiner::contiguous:
            return copies(part, numbers[0], extent);
        case Combiner::vector:
            return copies(copies(part, numbers[1], extent), numbers[0], numbers[2] * extent);
        case Combiner::hvector:
            return copies(copies(part, numbers[1], extent), numbers[0], numbers[2]);
        case Combiner::indexed:
            return lay_out_blocks(recipe, false, false);
        case Combiner::indexed_block:
            return lay_out_blocks(recipe, true, false);
        case Combiner::hindexed_block:
            return lay_out_blocks(recipe, true, true);
        case Combiner::hindexed:
        case Combiner::structure:
            return lay_out_blocks(recipe, false, true);
        case Combiner::subarray:
            break;
    }
    return lay_out_subarray(abi, recipe);
}

// The type must have some bytes.
std::optional<Grid> grid_of(const Abi& abi, const Recipe& recipe) {
    if (!recipe.combiner || !recipe.parts[0].grid) return std::nullopt;
    const std::vector<std::int64_t>& numbers = recipe.numbers;
    Grid grid = recipe.parts[0].grid.value_or(Grid{});
    std::int64_t stride = recipe.parts[0].extent;
    const auto repeat = [&](std::int64_t count, std::int64_t apart) {
        if (grid.repeats.empty() && apart == grid.run.bytes) {
            grid.run.bytes *= count;
        } else if (count > 1) {
            grid.repeats.push_back({count, apart});
        }
    };
    const Combiner combiner = *recipe.combiner;
    if (combiner == Combiner::contiguous) {
        repeat(numbers[0], stride);
    } else if (combiner == Combiner::vector || combiner == Combiner::hvector) {
        repeat(numbers[1], stride);
        repeat(numbers[0], numbers[2] * (combiner == Combiner::vector ? stride : 1));
    } else if (combiner == Combiner::subarray) {
        for (std::int64_t step = 0, dimensions = numbers[0]; step < dimensions; ++step) {
            const std::int64_t size_at = numbers.back() == abi.order_c ? dimensions - step : 1 + step;
            grid.run.offset += numbers[size_at + 2 * dimensions] * stride;
            repeat(numbers[size_at + dimensions], stride);
            stride *= numbers[size_at];
        }
    } else if (combiner != Combiner::dup && combiner != Combiner::resized) {
        return std::nullopt;
    }
    return grid;
}

// Asks MPI how types were made, up to an allowance: MPI copies each part as it hands it out.
class TypeReader {
  public:
    explicit TypeReader(const Abi& abi) : abi_(abi) {}

    ElementLayout read(Word type) {
        std::int64_t size = 0;
        std::int64_t lower_bound = 0;
        ByteRun bounds;
        ElementLayout element;
        if (query::type_size(type, &size) != 0 || query::type_get_extent(type, &lower_bound, &element.extent) != 0 ||
            query::type_get_true_extent(type, &bounds.offset, &bounds.bytes) != 0) {
            return {};
        }
        if (size == 0) return {{.exact = true}, element.extent};
        const Sizes sizes = sizes_of(type);
        // A pair such as MPI_SHORT_INT has a gap, and no recipe.
        if (sizes.types == 0) {
            element.layout = {.bounds = bounds, .exact = size == bounds.bytes};
            if (element.layout.exact) element.grid = Grid{bounds};
        } else {
            const Recipe recipe = recipe_of(type, sizes);
            element.layout = lay_out(abi_, recipe);
            element.grid = grid_of(abi_, recipe);
        }
        const std::span<const ByteRun> runs = element.layout.runs();
        const auto covered = std::transform_reduce(runs.begin(), runs.end(), std::int64_t{0}, std::plus(),
                                                   [](const ByteRun& run) { return run.bytes; });
        const bool adds_up = element.layout.overlaps_itself ? covered < size : covered == size;
        if (!element.layout.exact || !adds_up) element.layout = {.bounds = bounds};
        return element;
    }

  private:
    struct Sizes {
        std::int64_t integers = 0;
        std::int64_t addresses = 0;
        std::int64_t counts = 0;
        std::int64_t types = 0;
        int combiner = 0;
    };

    [[nodiscard]] Sizes sizes_of(Word type) const {
        Sizes sizes;
        if (large_) {
            query::type_get_envelope_c(type, &sizes.integers, &sizes.addresses, &sizes.counts, &sizes.types,
                                       &sizes.combiner);
            return sizes;
        }
        std::array<int, 3> narrow{};
        query::type_get_envelope(type, narrow.data(), &narrow[1], &narrow[2], &sizes.combiner);
        return {narrow[0], narrow[1], 0, narrow[2], sizes.combiner};
    }

    Recipe recipe_of(Word type, const Sizes& sizes) {
        const auto* combiner = std::ranges::find(abi_.combiners, sizes.combiner);
        numbers_left_ -= sizes.integers + sizes.addresses + sizes.counts;
        types_left_ -= sizes.types;
        if (combiner == abi_.combiners.end() || numbers_left_ < 0 || types_left_ < 0) return {};

        std::vector<int> integers(sizes.integers + 1);
        std::vector<std::int64_t> wide(sizes.addresses + sizes.counts + 1);
        std::vector<Word> types(sizes.types);
        const int failed =
            large_ ? query::type_get_contents_c(type, sizes.integers, sizes.addresses, sizes.counts, sizes.types,
                                                integers.data(), wide.data(), &wide[sizes.addresses], types.data())
                   : query::type_get_contents(type, sizes.integers, sizes.addresses, sizes.types, integers.data(),
                                              wide.data(), types.data());
        if (failed != 0) return {};

        Recipe recipe{
            static_cast<Combiner>(combiner - abi_.combiners.begin()), {integers.begin(), integers.end() - 1}, {}};
        // A subarray's order comes last among its parameters, and is never a large count.
        const bool order_follows = recipe.combiner == Combiner::subarray;
        recipe.numbers.insert(recipe.numbers.end() - (order_follows ? 1 : 0), wide.begin(), wide.end() - 1);
        for (std::size_t at = 0; at < types.size(); ++at) {
            Word part = abi_.handle_at(reinterpret_cast<Word>(types.data()), at);
            recipe.parts.push_back(read(part));
            if (sizes_of(part).types > 0) query::type_free(&part);
        }
        return recipe;
    }

    const Abi& abi_;
    // Where the large-count query exists, the other one fails on types that were built with large counts.
    const bool large_ = query::type_get_envelope_c.address() != nullptr;
    std::int64_t types_left_ = 256;
    std::int64_t numbers_left_ = 4 * Layout::most_runs;
};

}  // namespace

const ElementLayout& Layouts::element(Held& held, Word type) {
    if (const auto known = known_.find(type); known != known_.end()) return known->second;
    ElementLayout element = held.without_lock([&] {
        ElementLayout read;
        if (abi_.plausible_type(type)) guarded([&] { read = TypeReader(abi_).read(type); });
        return read;
    });
    if (kept_ > most_kept) {
        known_.clear();
        kept_ = 0;
    }
    const auto [place, is_new] = known_.try_emplace(type, std::move(element));
    if (is_new) kept_ += 1 + place->second.layout.pieces.size();
    return place->second;
}

Layout Layouts::of(Held& held, std::int64_t count, Word type) noexcept {
    if (count <= 0) return {.exact = count == 0};
    Layout whole;
    guarded([&] {
        const auto& [one, extent, grid] = element(held, type);
        std::int64_t last = 0;  // where the last element starts
        if (one.bounds.bytes == 0) {
            whole.exact = one.exact;
        } else if (!__builtin_mul_overflow(count - 1, extent, &last) && last > INT64_MIN / 2 && last < INT64_MAX / 2) {
            if (one.exact && one.pieces.empty() && (count == 1 || one.bounds.bytes == extent)) {
                whole.exact = true;
                whole.overlaps_itself = one.overlaps_itself;
            } else {
                whole = count == 1 ? one : copies(one, count, extent);
            }
            whole.bounds = {one.bounds.offset + std::min<std::int64_t>(last, 0), one.bounds.bytes + std::abs(last)};
        }
    });
    return whole;
}

std::int64_t Layouts::extent(Held& held, Word type) noexcept {
    std::int64_t extent = 0;
    guarded([&] { extent = element(held, type).extent; });
    return extent;
}

void Layouts::forget(const Held& /*held*/, Word type) {
    const auto known = known_.find(type);
    if (known == known_.end()) return;
    kept_ -= 1 + known->second.layout.pieces.size();
    known_.erase(known);
}

}  // namespace rollcall::mpi
