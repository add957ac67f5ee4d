// Draws a store's regions by rank, with overlaps and holes marked: a lane for each rank if the store has one dimension,
// and otherwise the plane through the first overlap.
#include "render/regions_picture.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "model/geometry.h"
#include "model/words.h"
#include "render/terminal.h"

namespace rollcall::render {
namespace {

using namespace model;

class RegionsPicture {
  public:
    explicit RegionsPicture(const facts::Overlap& overlap)
        : store_(overlap.store), map_(overlap.map), plane_(map_.area) {
        if (has_lanes()) {
            choose_lanes(overlap.ranks);
        } else {
            choose_plane(overlap.common.bounds);
        }
    }

    [[nodiscard]] std::string draw() const {
        std::string out = fmt::format(
            R"(<figure class=regions><svg role=img aria-label="Who wrote where" viewBox="0 0 {0} {1}" width="{0}">)"
            R"(<defs><pattern id=hatch width=8 height=8 patternUnits=userSpaceOnUse><path d="M0 8L8 0"/></pattern></defs>)",
            left + width + 10, top + height_ + 24);
        out += rectangle("frame", plane_, "") + "\n";
        std::set<Rank> named;
        for (const auto& [rank, box] : map_.written) out += written(rank, box, named);
        for (const Slab& box : map_.overlaps) out += rectangle("overlap", box, "written by several ranks");
        for (const Slab& box : map_.holes) out += rectangle("hole", box, "written by no rank");
        return out + scales() + "</svg><ul class=legend><li class=overlap>overlap" +
               (map_.holes.empty() ? "" : "<li class=hole>written by no rank") + "<li class=plain>" +
               markup(caption()) + "</ul></figure>\n";
    }

  private:
    static constexpr double left = 90;
    static constexpr double top = 6;
    static constexpr double width = 800;
    static constexpr double lane_height = 24;

    struct Span {
        double start;
        double size;
    };

    [[nodiscard]] bool has_lanes() const { return store_.dimensions == 1; }

    // Those that overlap come first, if there is no room for all.
    void choose_lanes(const RankSet& overlapping) {
        constexpr std::size_t most_lanes = 16;
        std::set<Rank> ranks;
        for (const bool overlaps : {true, false}) {
            for (const auto& each : map_.written) {
                if (overlapping.contains(each.rank) != overlaps || ranks.contains(each.rank)) continue;
                ranks.size() < most_lanes ? void(ranks.insert(each.rank)) : void(lanes_left_ = true);
            }
        }
        lanes_.assign(ranks.begin(), ranks.end());
        height_ = lane_height * static_cast<double>(lanes_.size());
    }

    // The two axes along which the regions lie most apart, or else the longest.
    void choose_plane(const Slab& overlap) {
        std::vector<std::size_t> axes(store_.dimensions);
        std::iota(axes.begin(), axes.end(), 0);
        std::ranges::stable_sort(axes, std::greater(), [&](std::size_t axis) {
            std::set<std::uint64_t> starts;
            for (const auto& each : map_.written) starts.insert(each.box[axis].start);
            return std::pair(starts.size(), map_.area[axis].size());
        });
        std::tie(down_, across_) = std::minmax(axes[0], axes[1]);
        for (const std::size_t axis : std::span(axes).subspan(2)) plane_[axis] = Axis::range(overlap[axis].start, 1);
        height_ = 300;
    }

    // Even one element among millions is wide enough to see.
    [[nodiscard]] Span along(const Slab& box, std::size_t axis, double origin, double length) const {
        const double scale = length / static_cast<double>(plane_[axis].size());
        return {origin + scale * static_cast<double>(box[axis].start),
                std::max(scale * static_cast<double>(box[axis].size()), 1.5)};
    }
    [[nodiscard]] Span rows_of(const Slab& box) const {
        return has_lanes() ? Span{top, height_} : along(box, down_, top, height_);
    }

    [[nodiscard]] std::string rectangle(std::string_view kind, const Slab& box, std::string_view title,
                                        std::optional<Span> rows = {}, std::string_view style = {}) const {
        if (!common_to(box, plane_)) return {};
        const Span x = along(box, across_, left, width);
        const Span y = rows.value_or(rows_of(box));
        return fmt::format(
            R"(<rect class={}{} x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{}</title></rect>)", kind,
            style, x.start, y.start, x.size, y.size, title);
    }

    [[nodiscard]] std::string written(Rank rank, const Slab& box, std::set<Rank>& named) const {
        const auto lane = std::ranges::find(lanes_, rank);
        if (has_lanes() ? lane == lanes_.end() : !common_to(box, plane_)) return {};
        const std::string name = fmt::format("rank {}", rank);
        const Span x = along(box, across_, left, width);
        const Span y = has_lanes()
                           ? Span{top + lane_height * static_cast<double>(lane - lanes_.begin()) + 3, lane_height - 6}
                           : rows_of(box);
        // Neighbouring ranks get hues far apart.
        const std::string style = fmt::format(R"( style="--hue:{}")", (210 + 137 * std::int64_t{rank}) % 360);
        std::string out = rectangle("written", box, name, y, style);
        if ((has_lanes() || (x.size > 60 && y.size > 16)) && named.insert(rank).second) {
            // Ranks with the same region would write their names on each other.
            const auto before = std::ranges::count_if(
                map_.written, [&](const auto& other) { return !has_lanes() && other.box == box && other.rank < rank; });
            const double baseline =
                has_lanes() ? y.start + 13 : y.start + y.size / 2 + 4 + 15 * static_cast<double>(before);
            if (baseline < y.start + y.size) {
                out += fmt::format(R"(<text class="label {}" x="{:.0f}" y="{:.0f}">{}</text>)",
                                   has_lanes() ? "last" : "middle", has_lanes() ? left - 8 : x.start + x.size / 2,
                                   baseline, name);
            }
        }
        return out + "\n";
    }

    [[nodiscard]] std::string scales() const {
        const double below = top + height_ + 16;
        std::string out = fmt::format(R"(<text x="{0}" y="{2}">0</text><text class=last x="{1}" y="{2}">{3}</text>)",
                                      left, left + width, below, plane_[across_].end() - 1);
        if (has_lanes()) return out;
        return out +
               fmt::format(R"(<text class=last x="{0}" y="{1}">0</text><text class=last x="{0}" y="{2}">{3}</text>)",
                           left - 8, top + 10, top + height_, plane_[down_].end() - 1);
    }

    [[nodiscard]] std::string caption() const {
        std::string text = store_.in_bytes ? "bytes of " + store_.file : "elements of " + store_.dataset;
        if (!has_lanes()) text += fmt::format(", dimension {} down and {} across", down_, across_);
        for (std::size_t axis = 0; !has_lanes() && axis < store_.dimensions; ++axis) {
            if (axis != down_ && axis != across_)
                text += fmt::format(", index {} of dimension {}", plane_[axis].start, axis);
        }
        return text + (map_.is_cut || lanes_left_ ? "; not every region is drawn" : "");
    }

    const Store& store_;
    const facts::RegionMap& map_;
    Slab plane_;
    std::size_t across_ = 0;
    std::size_t down_ = 0;
    std::vector<Rank> lanes_;
    bool lanes_left_ = false;
    double height_ = 0;
};

}  // namespace

std::string regions_picture(const Finding& finding) {
    const auto* overlap = std::get_if<facts::Overlap>(&finding.facts);
    return overlap != nullptr ? RegionsPicture(*overlap).draw() : "";
}

}  // namespace rollcall::render
