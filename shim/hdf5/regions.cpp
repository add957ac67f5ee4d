// Asks HDF5 what a transfer selected, in the file and in memory.
#include "hdf5/regions.h"

#include "hdf5/describe.h"
#include "hdf5/observed.h"
#include "mpi/file_access.h"
#include "process/accesses.h"

namespace rollcall::hdf5 {
namespace {

using format::Axis;
using format::most_axes;
using format::Point;
using format::Slab;

// H5S_ALL and H5S_BLOCK stand in for a dataspace. So does H5S_PLIST, and no real id is that small.
constexpr Id all_space = 0;
constexpr Id block_space = 1;
constexpr Id least_real_space = 3;
constexpr int point_selection = 1;  // H5S_SEL_POINTS
using Coordinates = std::array<std::uint64_t, 32>;

Slab whole(const Point& extent, std::size_t dimensions) {
    Slab slab;
    for (std::size_t axis = 0; axis < dimensions; ++axis) slab[axis] = Axis::range(0, extent[axis]);
    return slab;
}

// What is selected in a dataspace. A box, which is the usual case, takes three questions.
struct Selection {
    Selection(const Library& library, Id space)
        : elements(library.ask<std::uint64_t>(Query::H5Sget_select_npoints, space)) {
        if (elements == 0 || elements > INT64_MAX) return;
        Coordinates low;   // NOLINT(*-member-init): HDF5 fills as much as is read
        Coordinates high;  // NOLINT(*-member-init)
        std::fill_n(low.begin(), most_axes + 1, UINT64_MAX);
        if (library.ask(Query::H5Sget_select_bounds, space, low.data(), high.data()) < 0) return;
        while (dimensions <= most_axes && low[dimensions] != UINT64_MAX) ++dimensions;
        if (dimensions > most_axes) return;
        Slab box;
        for (std::size_t axis = 0; axis < dimensions; ++axis)
            box[axis] = Axis::range(low[axis], high[axis] + 1 - low[axis]);
        bounds = box;
        has_points = elements > 1 && library.ask(Query::H5Sget_select_type, space) == point_selection;
        if (has_points) return;
        if (format::size_of(box) == elements) {
            regular = box;
        } else if (library.ask(Query::H5Sis_regular_hyperslab, space) > 0) {
            Point start{}, stride{}, count{}, block{};
            library.ask(Query::H5Sget_regular_hyperslab, space, start.data(), stride.data(), count.data(),
                        block.data());
            // Only the bounds include what H5Soffset_simple adds.
            for (std::size_t axis = 0; axis < dimensions; ++axis)
                box[axis] = Axis::blocks(low[axis], stride[axis], count[axis], block[axis]);
            if (format::size_of(box) == elements) regular = box;
        }
    }

    std::uint64_t elements;
    std::size_t dimensions = 0;
    bool has_points = false;
    std::optional<Slab> bounds;
    std::optional<Slab> regular;
};

Point extent_of(const Library& library, Id space) {
    Coordinates sizes{};
    library.ask(Query::H5Sget_simple_extent_dims, space, sizes.data(), nullptr);
    Point extent{};
    std::copy_n(sizes.begin(), most_axes, extent.begin());
    return extent;
}

class BufferValues final : public WrittenValues {
  public:
    BufferValues(const Library& library, const Transferred& given) : library_(library), given_(given) {}

    std::vector<std::uint64_t> hashes(std::span<const std::uint64_t> ordinals) override {
        constexpr std::size_t largest_element = 256;
        const auto size = library_.ask<std::size_t>(Query::H5Tget_size, given_.type);
        std::vector<std::uintptr_t> addresses(ordinals.begin(), ordinals.end());
        if (size == 0 || size > largest_element || !to_places_in_buffer(addresses)) return {};
        for (std::uintptr_t& address : addresses)
            address = reinterpret_cast<std::uintptr_t>(given_.buffer) + address * size;
        const std::vector<char> bytes = copy_from(addresses, size);
        return hash_each_value(library_, given_.type, bytes.data(), bytes.size() / size);
    }

  private:
    bool to_places_in_buffer(std::span<std::uintptr_t> ordinals) const {
        const Id space = given_.memory_space == all_space ? given_.file_space : given_.memory_space;
        if (space == all_space || space == block_space) return true;
        if (space < least_real_space) return false;
        const Selection selection(library_, space);
        if (!selection.regular) return false;
        const Point extent = extent_of(library_, space);
        for (std::uintptr_t& ordinal : ordinals) {
            std::uint64_t rest = std::exchange(ordinal, 0);
            for (std::uint64_t axis = selection.dimensions, row = 1; axis-- > 0; row *= extent[axis]) {
                const Axis& along = (*selection.regular)[axis];
                ordinal += row * along.at(rest % along.size());
                rest /= along.size();
            }
        }
        return true;
    }

    const Library& library_;
    const Transferred& given_;
};

// Each point or block is an access of its own, so those that lie evenly make one series.
void note_list(const Library& library, format::Store& store, const format::Record& call, Id space,
               const Selection& selection, Accessed accessed) {
    constexpr std::uint64_t most_listed = 4096;
    const std::size_t dimensions = selection.dimensions;
    const std::size_t width = selection.has_points ? dimensions : 2 * dimensions;
    const std::uint64_t count = selection.has_points
                                    ? selection.elements
                                    : library.ask<std::uint64_t>(Query::H5Sget_select_hyper_nblocks, space);
    std::vector<std::uint64_t> list(count <= most_listed ? count * width : 0);
    const Query query =
        selection.has_points ? Query::H5Sget_select_elem_pointlist : Query::H5Sget_select_hyper_blocklist;
    if (list.empty() || library.ask(query, space, std::uint64_t{0}, count, list.data()) < 0)
        return Observed::hold()->regions.drop(store);
    // The list leaves out what H5Soffset_simple adds.
    Point least;
    least.fill(UINT64_MAX);
    for (std::size_t at = 0; at < list.size(); ++at)
        least[at % dimensions] = std::min(least[at % dimensions], list[at]);
    // Blocks that lie side by side take turns in the buffer.
    if (!selection.has_points && dimensions > 1) accessed.values = nullptr;
    for (std::size_t at = 0; at < list.size(); at += width) {
        for (std::size_t axis = 0; axis < dimensions; ++axis) {
            const std::uint64_t low = list[at + axis];
            accessed.access.slab[axis] = Axis::range(low - least[axis] + (*selection.bounds)[axis].start,
                                                     list[at + width - dimensions + axis] + 1 - low);
        }
        if (!note_access(store, call, accessed)) return;
        accessed.first_value += format::size_of(accessed.access.slab);
    }
}

// Null if the dataset cannot be followed.
format::Store* store_of(Object& dataset, Route& route, std::size_t index) {
    const File& file = *dataset.file;
    if (dataset.store != nullptr && dataset.resizes_seen == file.resizes) [[likely]] {
        return dataset.store;
    }
    if (file.scope == nullptr || dataset.dimensions > most_axes || (dataset.address == 0 && dataset.path.empty()))
        return nullptr;
    const std::uint64_t object = dataset.address != 0 ? dataset.address : hash_text(dataset.path);
    format::Store* store = Observed::hold()->regions.store(*file.scope, object, dataset.path);
    if (store == nullptr) return nullptr;
    const OwnId space(*file.library, Query::H5Sclose, route.dataspace_of_transferred(index));
    if (space.get() <= 0) return nullptr;
    store->dimensions = dataset.dimensions;
    store->extent = extent_of(*file.library, space.get());
    // A null dataspace has no dimension either, and no element.
    if (dataset.dimensions == 0)
        store->extent[0] = file.library->ask<std::uint64_t>(Query::H5Sget_simple_extent_npoints, space.get());
    dataset.resizes_seen = file.resizes;
    return dataset.store = store;
}

void note_selection(const format::Record& call, Object& dataset, Route& route, std::size_t index) {
    const Library& library = *dataset.file->library;
    format::Store* store = store_of(dataset, route, index);
    if (store == nullptr) return;
    const Transferred given = route.transferred(index);
    BufferValues values(library, given);
    Accessed accessed{.access = Observed::hold()->regions.now(call),
                      .reads = info(call.call).shape == Shape::h5_read,
                      .values = &values};
    if (mpi::hdf5_was_atomic) store->flags |= format::Store::atomic;

    std::optional<Selection> selection;
    if (given.file_space >= least_real_space) selection.emplace(library, given.file_space);
    if (given.file_space == all_space) {
        accessed.access.slab = whole(store->extent, std::max<std::size_t>(store->dimensions, 1));
    } else if (selection && selection->elements == 0) {
        return;
    } else if (!selection || !selection->bounds || selection->dimensions != store->dimensions) {
        if (!accessed.reads) store->flags |= format::Store::partial;
        return;
    } else if (selection->regular) {
        accessed.access.slab = *selection->regular;
    } else {
        if (!Observed::hold()->regions.has_room(*store)) return Observed::hold()->regions.drop(*store);
        return note_list(library, *store, call, given.file_space, *selection, accessed);
    }
    if (format::size_of(accessed.access.slab) > 0) note_access(*store, call, accessed);
}

}  // namespace

void note_selections(const format::Record& call, std::span<Object* const> datasets, Route& route) noexcept {
    guarded([&] {
        for (std::size_t index = 0; index < datasets.size(); ++index) {
            Object* dataset = datasets[index];
            if (dataset != nullptr && dataset->file->parallel && dataset->file->writable &&
                !dataset->file->asynchronous)
                note_selection(call, *dataset, route, index);
        }
    });
}

}  // namespace rollcall::hdf5
