// Draws the wait-for graph, with the cohorts around an ellipse.
#include <algorithm>
#include <cmath>
#include <complex>
#include <map>
#include <numbers>

#include "model/words.h"
#include "render/pictures.h"
#include "render/terminal.h"

namespace rollcall::render {
namespace {

using namespace model;
using Point = std::complex<double>;

constexpr double half_width = 104;
constexpr double half_height = 32;
constexpr double full_width = 900;

// Where a line from a box's centre leaves it.
Point rim(Point centre, Point towards) {
    const Point way = towards - centre;
    return centre + way / std::max(std::abs(way.real()) / (half_width + 4), std::abs(way.imag()) / (half_height + 4));
}

std::string arrow(Point from, Point to, bool proved) {
    // Each bends to its own left, so that a pair of opposite arrows does not overlap.
    const Point bend =
        from == to ? from + Point(0, -half_height - 70) : (from + to) / 2.0 + (to - from) * Point(0, -0.16);
    const Point start = from == to ? from + Point(-30, -half_height - 3) : rim(from, bend);
    const Point end = from == to ? from + Point(30, -half_height - 4) : rim(to, bend);
    return fmt::format(
        R"svg(<path class="wait {0}" marker-end="url(#{0})" d="M{1:.0f} {2:.0f}Q{3:.0f} {4:.0f} {5:.0f} {6:.0f}"/>)svg",
        proved ? "proved" : "unproved", start.real(), start.imag(), bend.real(), bend.imag(), end.real(), end.imag());
}

std::string box(Point centre, const Cohort& cohort, const Report& report) {
    const auto group = std::ranges::find_if(report.whereabouts,
                                            [&](const Group& one) { return one.ranks.contains(cohort.ranks.front()); });
    const Group where = group != report.whereabouts.end() ? *group : Group{};
    const std::string site = where.site ? printable(where.site->words()) : "";
    const std::string state(name(where.state));
    const std::string doing =
        where.call.empty() ? state + (where.state == Standing::outside ? " any recorded call" : "") : where.call;
    const auto fitted = [](const std::string& text) {
        return squeezed(text, 2 * half_width - 10) + ">" + markup(text);
    };
    return fmt::format(
        R"svg(<g class=node transform="translate({:.0f} {:.0f})"><title>{}</title><rect x="{}" y="{}" width="{}" height="{}" rx="8"/>)svg"
        R"(<text class=label y="-11"{}</text><text class=name y="6"{}</text><text y="22"{}</text></g>)",
        centre.real(), centre.imag(), markup(where.detail), -half_width, -half_height, 2 * half_width, 2 * half_height,
        fitted(cohort.ranks.words()), fitted(doing), fitted(site));
}

}  // namespace

std::string waits_picture(const std::vector<Cohort>& cohorts, const Report& report) {
    std::map<std::pair<std::size_t, std::size_t>, bool> edges;
    for (const WaitEdge& edge : report.waits) {
        for (std::size_t from = 0; from < cohorts.size(); ++from) {
            if (!edge.from.overlaps(cohorts[from].ranks)) continue;
            for (std::size_t to = 0; to < cohorts.size(); ++to) {
                if (edge.to.overlaps(cohorts[to].ranks)) edges[{from, to}] |= edge.proved;
            }
        }
    }
    const auto count = static_cast<double>(cohorts.size());
    const Point radius(count < 2 ? 0 : count < 5 ? 220 : 330, count < 3 ? 0 : 40 + 20 * count);
    constexpr double margin = 76;
    std::vector<Point> centres;
    for (std::size_t at = 0; at < cohorts.size(); ++at) {
        const double angle = std::numbers::pi * (1 + 2 * static_cast<double>(at) / count);
        centres.emplace_back(full_width / 2 + radius.real() * std::cos(angle),
                             margin + radius.imag() * (1 + std::sin(angle)));
    }
    std::string out = fmt::format(
        R"(<svg class=waits role=img aria-label="Who waits for whom" viewBox="0 0 {0} {1}" width="{0}"><defs>)",
        full_width, 2 * (margin + radius.imag()) - 16);
    for (const char* id : {"proved", "unproved"}) {
        out += fmt::format(
            R"(<marker id="{}" viewBox="0 0 10 10" refX="8" refY="5" markerWidth="6" markerHeight="6" orient="auto">)"
            R"(<path d="M0 0L10 5L0 10z"/></marker>)",
            id);
    }
    out += "</defs>\n";
    for (const auto& [ends, proved] : edges) out += arrow(centres[ends.first], centres[ends.second], proved) + "\n";
    for (std::size_t at = 0; at < cohorts.size(); ++at) out += box(centres[at], cohorts[at], report) + "\n";
    return out + "</svg>";
}

}  // namespace rollcall::render
