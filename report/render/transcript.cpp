// Reads each rank's history, lines the ranks up by their places in each scope's sequence, and folds loops.
#include "render/transcript.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/line_up.h"
#include "model/words.h"

namespace rollcall::render {
namespace {

// Wrappers make many calls from one line, and the lines that called it tell them apart.
std::string with_callers(const model::Site& site) {
    constexpr std::size_t most_callers = 2;
    const std::vector<model::Site> callers = site.callers();
    std::string text = site.words() + (site.called.empty() ? "" : " (" + site.called + ")");
    for (std::size_t at = 0; at < std::min(callers.size(), most_callers); ++at) text += " < " + callers[at].words();
    return text;
}

using namespace model;
using Anchor = std::pair<std::uint64_t, std::uint64_t>;  // a scope's id, and a position in it

struct Block {
    Cell cell;
    std::vector<Anchor> anchors;  // the first is what it is lined up by
};

bool names_a_file(const Entry& entry) { return entry.text.starts_with('/') && text_is_file(entry.shape()); }

// With its last slash.
std::string common_folder(const std::vector<Cohort>& cohorts) {
    std::optional<std::string_view> common;
    for (const Cohort& cohort : cohorts) {
        if (cohort.speaker == nullptr) continue;
        for (const auto* entries : {&cohort.speaker->history().archive, &cohort.speaker->history().ring}) {
            for (const Entry& entry : *entries) {
                if (!names_a_file(entry)) continue;
                const std::string_view known = common.value_or(entry.text);
                common = known.substr(0, std::ranges::mismatch(known, entry.text).in1 - known.begin());
            }
        }
    }
    return common && common->rfind('/') > 0 ? std::string(common->substr(0, common->rfind('/') + 1)) : "";
}

class Column {
  public:
    Column(const Job& job, const Process* process, std::string_view folder)
        : job_(job), process_(process), folder_(folder) {
        if (process == nullptr) return;
        const History& history = process->history();
        for (const Entry& entry : history.archive) {
            if (history.ring.empty() || entry.serial < history.ring.front().serial) add(entry, false);
        }
        for (const Entry& entry : history.ring) add(entry, true);
        add_gap(process->calls + 1);
    }

    // The archive leaves out a call that only repeats an earlier one, even where another rank did something else.
    void restore(const Anchor& place, const Entry& repeated) {
        const auto later = std::ranges::find_if(blocks, [&](const Block& block) {
            return std::ranges::any_of(block.anchors,
                                       [&](const Anchor& own) { return own.first == place.first && own >= place; });
        });
        if (later != blocks.end() && std::ranges::find(later->anchors, place) != later->anchors.end()) return;
        CallLine line = line_of(repeated, false);
        line.serial = line.depth = 0;
        const bool after_gap = later != blocks.begin() && std::prev(later)->cell.front().call.empty();
        if (!after_gap) return;
        // Where it lies among the calls that were not kept is not known.
        const Block gap{{CallLine{.details = "calls that were not kept"}}};
        *std::prev(later) = gap;
        blocks.insert(later, {Block{{line}, {place}}, gap});
    }

    std::vector<Block> blocks;

  private:
    [[nodiscard]] CallLine line_of(const Entry& entry, bool has_result) const {
        CallLine line{.call = call_name(entry.call),
                      .details = words(arguments(job_, *process_, entry)),
                      .serial = entry.serial,
                      .depth = entry.depth,
                      .collective = entry.position != 0};
        if (names_a_file(entry) && line.details.starts_with(folder_)) line.details.erase(0, folder_.size());
        const auto add_detail = [&](const std::string& text) {
            line.details += (line.details.empty() ? "" : " ") + text;
        };
        const ScopeView* scope = process_->scope(entry.scope);
        const bool named_already = scope == nullptr || scope->kind == ScopeKind::hdf5_opens ||
                                   (!scope->name.empty() && entry.text.ends_with(base_name(scope->name)));
        // HDF5's own communicators would only repeat the line above.
        if (!named_already && !scope->by_hdf5)
            add_detail((is_above_mpi(entry.call) ? "in " : "on ") + scope_name(job_, *scope));
        if (entry.depth == 0 && (entry.by_hdf5 || entry.by_library)) add_detail("(by HDF5)");
        if (entry.thread != 0) add_detail(fmt::format("(thread {})", entry.thread));
        if (const auto& site = job_.site(entry.path); site && entry.depth == 0) line.site = with_callers(*site);
        const bool returned = entry.result != Result::not_returned;
        line.inside = has_result && !returned && !is_poll(entry.call);
        line.failed = has_result && entry.result == Result::failed;
        if (has_result && !returned && is_poll(entry.call)) add_detail("(polled in vain)");
        return line;
    }

    void add_gap(Serial next_serial) {
        if (next_serial <= last_serial_ + 1) return;
        const std::uint64_t missing = next_serial - last_serial_ - 1;
        blocks.push_back({{CallLine{.details = counted(missing, "call") + " not kept"}}});
        open_blocks_.clear();
    }

    void add(const Entry& entry, bool has_result) {
        add_gap(entry.serial);
        last_serial_ = entry.serial;
        if (entry.depth == 0 || !open_blocks_.contains(entry.thread)) {
            open_blocks_[entry.thread] = blocks.size();
            blocks.emplace_back();
        }
        Block& block = blocks[open_blocks_[entry.thread]];
        block.cell.push_back(line_of(entry, has_result));
        if (const ScopeView* scope = process_->scope(entry.scope); scope != nullptr && entry.position != 0)
            block.anchors.emplace_back(scope->id, entry.position);
    }

    const Job& job_;
    const Process* process_;
    std::string_view folder_;
    Serial last_serial_ = 0;
    std::map<std::uint16_t, std::size_t> open_blocks_;  // by thread
};

struct Differences {
    bool lost = false;
    std::set<Anchor> own;
    std::set<Anchor> inner;  // among HDF5's MPI calls; they follow from the program's own
};

Differences find_differences(const Job& job, const std::vector<Cohort>& cohorts, std::vector<Column>& columns) {
    Differences found;
    for (const Scope& whole : job.scopes) {
        Scope shown{{}, whole.ranks};
        const auto column_of = [&](const Member& member) {
            return std::ranges::find(cohorts, member.process, &Cohort::speaker) - cohorts.begin();
        };
        for (const Member& member : whole.members) {
            if (column_of(member) < std::ssize(cohorts)) shown.members.push_back(member);
        }
        std::optional<Divergence> divergence = shown.members.size() > 1 ? first_divergence(shown) : std::nullopt;
        if (!divergence) continue;
        if (divergence->type == Divergence::Type::lost && divergence->position != divergence->last_position) {
            found.lost = true;
            continue;
        }
        line_up(shown, *job.paths, Trouble::none, divergence);
        const std::optional<ExtraCalls>& extra = divergence->extra;
        const Anchor place{whole.id(), extra ? extra->position : divergence->position};
        (whole.by_hdf5() ? found.inner : found.own).insert(place);
        for (const Member& member : shown.members) {
            if (const Step step = Sequence(member).at(place.second))
                columns[column_of(member)].restore(place, *step.entry);
        }
    }
    return found;
}

// A collective waits for its row until every column that has it has come to it. Any other call takes the next row.
std::vector<std::vector<Block*>> line_up_columns(std::vector<Column>& columns) {
    std::map<Anchor, int> awaited;
    for (const Column& column : columns) {
        for (const Block& block : column.blocks) {
            if (!block.anchors.empty()) ++awaited[block.anchors.front()];
        }
    }
    std::vector<std::vector<Block*>> rows;
    for (std::vector<std::size_t> next(columns.size());;) {
        std::vector<Block*> heads;
        std::map<Anchor, int> arrived;
        for (std::size_t at = 0; at < columns.size(); ++at) {
            heads.push_back(next[at] < columns[at].blocks.size() ? &columns[at].blocks[next[at]] : nullptr);
            if (heads[at] != nullptr && !heads[at]->anchors.empty()) ++arrived[heads[at]->anchors.front()];
        }
        const auto absent = [](const Block* block) { return block == nullptr; };
        if (std::ranges::all_of(heads, absent)) return rows;
        std::vector<Block*> row = heads;
        for (Block*& block : row) {
            if (block != nullptr && !block->anchors.empty() &&
                arrived[block->anchors.front()] < awaited[block->anchors.front()])
                block = nullptr;
        }
        // The ranks took two scopes in different orders.
        if (std::ranges::all_of(row, absent)) row = heads;
        for (std::size_t at = 0; at < row.size(); ++at) {
            if (row[at] == nullptr) continue;
            ++next[at];
            if (!row[at]->anchors.empty()) --awaited[row[at]->anchors.front()];
        }
        rows.push_back(std::move(row));
    }
}

std::uint64_t digest_of(const TranscriptRow& row) {
    std::uint64_t digest = row.first_difference ? 1 : 0;
    for (const Cell& cell : row.cells) {
        digest = mix(digest, cell.size());
        for (const CallLine& line : cell)
            digest = hash_text(line.call + line.details + line.site + std::string(line.state()), digest);
    }
    return digest;
}

}  // namespace

Transcript::Transcript(const Job& job, const std::vector<Cohort>& cohorts) : folder(common_folder(cohorts)) {
    std::vector<Column> columns;
    columns.reserve(cohorts.size());
    for (const Cohort& cohort : cohorts) columns.emplace_back(job, cohort.speaker, folder);
    const Differences differences = find_differences(job, cohorts, columns);
    const std::set<Anchor>& places = differences.own.empty() ? differences.inner : differences.own;
    const auto is_place = [&](const Anchor& anchor) { return places.contains(anchor); };
    bool marked = false;
    for (const std::vector<Block*>& blocks : line_up_columns(columns)) {
        TranscriptRow& row = rows.emplace_back();
        for (Block* block : blocks) {
            row.cells.push_back(block != nullptr ? std::move(block->cell) : Cell());
            if (!marked && block != nullptr && std::ranges::any_of(block->anchors, is_place))
                marked = row.first_difference = true;
        }
    }
    difference_lost = !marked && (differences.lost || !places.empty());
}

void Transcript::fold_loops() {
    constexpr std::size_t longest_loop = 32;
    constexpr std::size_t least_saved = 4;
    std::vector<std::uint64_t> digests;
    digests.reserve(rows.size());
    for (const TranscriptRow& row : rows) digests.push_back(digest_of(row));
    std::vector<TranscriptRow> folded;
    for (std::size_t at = 0; at < rows.size();) {
        std::size_t period = 1;
        std::size_t repeats = 0;
        for (std::size_t length = 1; length <= longest_loop; ++length) {
            std::size_t end = at + length;
            while (end < rows.size() && digests[end] == digests[end - length]) ++end;
            const std::size_t more = (end - at) / length - 1;
            if (more < 2 || more * length < least_saved || more * length <= repeats * period) continue;
            period = length;
            repeats = more;
        }
        for (std::size_t row = at; row < at + period; ++row) folded.push_back(std::move(rows[row]));
        if (repeats > 0) {
            folded.push_back({.remark = fmt::format("the {} above, {} more times",
                                                    period == 1 ? "call" : counted(period, "call"), repeats)});
        }
        at += period * (repeats + 1);
    }
    rows = std::move(folded);
}

void Transcript::cut(std::size_t around) {
    const auto difference =
        static_cast<std::size_t>(std::ranges::find_if(rows, &TranscriptRow::first_difference) - rows.begin());
    std::vector<TranscriptRow> kept;
    bool skipping = false;
    for (std::size_t at = 0; at < rows.size(); ++at) {
        const bool near = (at + around >= difference && at <= difference + around) || at + around >= rows.size();
        if (near) kept.push_back(std::move(rows[at]));
        if (!near && !skipping) kept.push_back({.remark = "more calls; `rollcall log --all` lists them"});
        skipping = !near;
    }
    rows = std::move(kept);
}

bool Transcript::differs() const { return std::ranges::any_of(rows, &TranscriptRow::first_difference); }

}  // namespace rollcall::render
