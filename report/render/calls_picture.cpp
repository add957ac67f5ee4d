// Draws the ranks-by-calls picture.
#include <algorithm>
#include <set>

#include "model/words.h"
#include "render/pictures.h"
#include "render/terminal.h"

namespace rollcall::render {
namespace {

using namespace model;

constexpr int label_width = 190;
constexpr int strip_width = 160;
constexpr int narrow = 20;
constexpr int medium = 132;
constexpr int wide = 250;
constexpr int page_width = 1110;
constexpr int letter_width = 7;
constexpr int top = 26;
constexpr int row_height = 50;
constexpr int cell_height = 40;
constexpr std::ptrdiff_t calls_before = 18;
constexpr std::ptrdiff_t calls_after = 5;

// A column shows one row of the transcript. A wide one has room for words.
struct Slot {
    std::ptrdiff_t row;
    int x;
    int width;
    bool after_break;
};

std::vector<Slot> choose_slots(const Transcript& transcript) {
    const auto& rows = transcript.rows;
    const std::ptrdiff_t last = std::ssize(rows) - 1;
    const std::ptrdiff_t focus =
        std::min(std::ranges::find_if(rows, &TranscriptRow::first_difference) - rows.begin(), last);
    const auto has_stuck_call = [](const TranscriptRow& row) {
        return std::ranges::any_of(row.cells, [](const Cell& cell) { return !cell.empty() && cell.front().inside; });
    };
    // With no difference to show, the words go to the last two places where ranks stopped.
    std::set<std::ptrdiff_t> worded;
    if (transcript.differs()) worded.insert(focus);
    for (std::ptrdiff_t at = last; at >= 0 && worded.size() < 2; --at) {
        if (has_stuck_call(rows[at])) worded.insert(at);
    }
    std::vector<Slot> slots;
    for (std::ptrdiff_t at = std::max<std::ptrdiff_t>(focus - calls_before * (worded.empty() ? 2 : 1), 0); at <= last;
         ++at) {
        if (at > focus + calls_after && at < last - 2 && !worded.contains(at)) continue;
        const bool after_break = !slots.empty() && slots.back().row != at - 1;
        slots.push_back({at, 0, worded.contains(at) ? wide : narrow, after_break});
    }
    const auto lay_out = [&] {
        int x = label_width;
        for (Slot& slot : slots) {
            slot.x = x + (slot.after_break ? narrow : 0);
            x = slot.x + slot.width;
        }
        return x;
    };
    // What room is left goes to naming the nearest calls.
    for (std::ptrdiff_t distance = 0; distance <= calls_before; ++distance) {
        for (Slot& slot : slots) {
            const bool nameable = slot.width == narrow && !rows[slot.row].cells.empty();
            if (nameable && std::abs(slot.row - focus) == distance && lay_out() + medium - narrow <= page_width)
                slot.width = medium;
        }
    }
    lay_out();
    return slots;
}

// Where among all the job's ranks these lie.
std::string rank_strip(const RankSet& ranks, Rank job_size, int y) {
    std::vector<bool> lit(strip_width);
    for (const RankSet::Span span : ranks.spans()) {
        const std::int64_t from = std::int64_t{span.first} * strip_width / job_size;
        const std::int64_t to = std::max((std::int64_t{span.last} + 1) * strip_width / job_size, from + 2);
        std::fill(lit.begin() + from, lit.begin() + std::min<std::int64_t>(to, strip_width), true);
    }
    std::string path;
    for (auto start = lit.begin(); (start = std::find(start, lit.end(), true)) != lit.end();) {
        const auto end = std::find(start, lit.end(), false);
        path += fmt::format("M{} {}h{}", start - lit.begin(), y, end - start);
        start = end;
    }
    return fmt::format(R"(<path class=strip d="M0 {}h{}"/><path class="strip lit" d="{}"/>)", y, strip_width, path);
}

std::string clipped(std::string_view text, const Slot& slot) {
    const auto room = static_cast<std::size_t>((slot.width - 13) / letter_width);
    std::string shown = printable(text);
    if (width(shown) <= room) return markup(shown);
    while (width(shown) >= room) shown.pop_back();
    // The last character may have lost its first byte's followers.
    while ((static_cast<unsigned char>(shown.back()) & 0x80U) != 0 && printable(shown) != shown) shown.pop_back();
    return markup(shown) + "…";
}

// What tells this call from the others in its column is often at the end of its arguments.
std::string_view distinctive_part(const CallLine& line, const TranscriptRow& row) {
    std::size_t shared = line.details.size();
    for (const Cell& other : row.cells) {
        if (other.empty() || other.front().call != line.call) return line.details;
        const auto end = std::ranges::mismatch(line.details, other.front().details).in1;
        shared = std::min<std::size_t>(shared, end - line.details.begin());
    }
    const auto same = [&](const Cell& other) { return other.front().details == line.details; };
    if (std::ranges::all_of(row.cells, same)) return line.site.empty() ? line.details : line.site;
    const std::size_t comma = line.details.rfind(", ", shared);
    return std::string_view(line.details).substr(comma == std::string::npos ? 0 : comma + 2);
}

std::string line_number(const CallLine& line) {
    const std::size_t colon = line.site.rfind(':');
    return colon == std::string::npos || line.site.find(" in ") != std::string::npos
               ? line.site
               : "line " + line.site.substr(colon + 1);
}

std::string draw_call(const TranscriptRow& row, std::size_t column, const Slot& slot, int y) {
    const int middle = slot.x + (slot.width - 3) / 2;
    if (row.cells.empty() || (!row.cells[column].empty() && row.cells[column].front().call.empty())) {
        return fmt::format(R"(<text class="mark" x="{}" y="{}"><title>{}</title>{}</text>)", middle, y + 25,
                           markup(row.cells.empty() ? row.remark : row.cells[column].front().details),
                           row.remark.starts_with("the ") ? "↻" : "…");
    }
    if (row.cells[column].empty())
        return row.first_difference ? fmt::format(R"(<text class=mark x="{}" y="{}">no call</text>)", middle, y + 25)
                                    : "";
    const CallLine& line = row.cells[column].front();
    const char* kind = line.call.starts_with("H5") ? "hdf5" : line.collective ? "collective" : "other";
    std::string out = fmt::format(
        R"(<a href="#call{}" class="call {}{}"><title>{}</title><rect x="{}" y="{}" width="{}" height="{}" rx="4"/>)",
        slot.row, kind,
        line.inside   ? " inside"
        : line.failed ? " failed"
                      : "",
        markup(fmt::format("{} {}  {}  {}", line.call, line.details, line.site, line.state())), slot.x, y,
        slot.width - 3, cell_height);
    if (slot.width > narrow) {
        out += fmt::format(R"(<text class=name x="{0}" y="{1}">{2}</text><text x="{0}" y="{3}">{4}</text>)", slot.x + 8,
                           y + 17, clipped(line.call, slot), y + 32,
                           clipped(slot.width == wide ? distinctive_part(line, row) : line_number(line), slot));
    }
    return out + "</a>";
}

}  // namespace

std::string calls_picture(const Job& job, const std::vector<Cohort>& cohorts, const Transcript& transcript) {
    const std::vector<Slot> slots = choose_slots(transcript);
    if (slots.empty()) return "<p class=hint>The logs hold no calls.</p>";
    const int height = top + row_height * static_cast<int>(cohorts.size());
    const int full_width = slots.back().x + slots.back().width + 4;
    std::string out =
        fmt::format(R"(<svg class=calls role=img aria-label="Ranks by calls" viewBox="0 0 {0} {1}" width="{0}">)",
                    full_width, height);
    for (const Slot& slot : slots) {
        if (!transcript.rows[slot.row].first_difference) continue;
        out += fmt::format(
            R"(<rect class=difference x="{}" y="1" width="{}" height="{}" rx="6"/><text class=caption x="{}" y="18">first difference</text>)",
            slot.x - 2, slot.width + 1, height - 4, slot.x + slot.width / 2);
    }
    for (std::size_t column = 0; column < cohorts.size(); ++column) {
        const int y = top + row_height * static_cast<int>(column);
        const std::string label = cohorts[column].ranks.words();
        out += fmt::format(R"(<text class=label x="0" y="{}"{}>{}</text>)", y + 17, squeezed(label, label_width - 10),
                           markup(label));
        out += rank_strip(cohorts[column].ranks, job.size(), y + 30);
        for (const Slot& slot : slots) {
            if (slot.after_break) out += fmt::format(R"(<text class=mark x="{}" y="{}">…</text>)", slot.x - 11, y + 25);
            out += draw_call(transcript.rows[slot.row], column, slot, y);
        }
        out += "\n";
    }
    return out +
           "</svg>\n<ul class=legend><li class=collective>MPI collective<li class=other>other MPI call<li "
           "class=hdf5>HDF5 call"
           "<li class=inside>has not returned<li class=failed>failed<li class=plain>↻ a loop repeats</ul>";
}

}  // namespace rollcall::render
