// Leaves out the rows that were being filled, or that no recorder would write.
#include "load/file_use_reader.h"

#include <algorithm>

namespace rollcall::load {
namespace {

bool is_sound(const format::Series& series) {
    const auto is_axis = [](const format::Axis& axis) {
        constexpr std::uint64_t limit = std::uint64_t{1} << 62U;
        return axis.block > 0 && axis.count > 0 && axis.stride >= axis.block && axis.start < limit &&
               axis.count <= limit / axis.stride;
    };
    return series.length > 0 && series.inner.axis < format::most_axes && series.outer.axis < format::most_axes &&
           std::ranges::all_of(series.first.slab, is_axis);
}

}  // namespace

model::FileUse read_file_use(const format::Header& header, const Sections& summary,
                             const std::function<model::PathId(format::PathIndex)>& path) {
    model::FileUse use;
    use.regions_left = (header.flags & format::Header::regions_left) != 0;
    use.reads_left = (header.flags & format::Header::reads_left) != 0;
    for (const format::Store& row : summary.rows<format::Store>(format::stores)) {
        use.stores.push_back({.key = row.key,
                              .scope = row.scope,
                              .store = {.file = std::string(row.file.view()),
                                        .dataset = std::string(row.dataset.view()),
                                        .in_bytes = (row.flags & format::Store::in_bytes) != 0,
                                        .dimensions = std::clamp<std::size_t>(row.dimensions, 1, format::most_axes),
                                        .extent = row.extent},
                              .partial = (row.flags & format::Store::partial) != 0,
                              .atomic = (row.flags & format::Store::atomic) != 0});
    }
    for (const format::Region& row : summary.rows<format::Region>(format::regions)) {
        if (row.store >= use.stores.size()) continue;
        model::StoreUse& store = use.stores[row.store];
        if (is_sound(row.series)) {
            store.regions.push_back(
                {row.series, row.values, row.call, path(row.path), row.reads != 0, row.element_size});
        } else {
            store.partial = true;
        }
    }
    std::erase_if(use.stores, [](const model::StoreUse& store) { return store.key == 0; });
    for (const format::LoneOpen& row : summary.rows<format::LoneOpen>(format::lone_opens)) {
        if (row.place == 0) continue;
        use.lone_opens.push_back({.place = row.place,
                                  .file = std::string(row.file.view()),
                                  .path = path(row.path),
                                  .opened_ns = row.opened_ns,
                                  .closed_ns = row.closed_ns,
                                  .writes = (row.flags & format::LoneOpen::writes) != 0,
                                  .creates = (row.flags & format::LoneOpen::creates) != 0,
                                  .existed = (row.flags & format::LoneOpen::existed) != 0,
                                  .networked = (row.flags & format::LoneOpen::networked) != 0});
    }
    return use;
}

}  // namespace rollcall::load
