// Writes the calls that the archive did not predict.
#include "recorder/archive.h"

#include <bit>

#include "recorder/ring.h"

namespace rollcall {
namespace {

using format::Record;

constexpr std::size_t window_count = 48;
// Most scopes end sooner, and would only hold a window up.
constexpr std::uint64_t first_predicted = 8;
constexpr std::uint64_t long_lived = 256;

}  // namespace

Archive::Archive(format::Header& header) : header_(header), windows_(window_count) {
    for (Window& window : windows_) free_windows_.push_back(&window);
}

void Archive::release(Predictor& predictor) {
    if (predictor.window != nullptr) free_windows_.push_back(predictor.window);
    predictor = {};
}

void Archive::note(format::Scope& scope, Predictor& predictor, const Record& record, std::uint32_t key,
                   std::string_view text) {
    const std::uint64_t position = record.position;
    if (position % checkpoint_step == 0) checkpoint(scope);
    if (predictor.window == nullptr) return keep(scope, predictor, record, text);
    if (!predictor.expects(position, key)) {
        std::uint64_t context = key;
        for (std::uint64_t back = 1; back < 8; ++back) context = (context << 8U) + predictor.key_at(position - back);
        std::uint16_t& last_seen = predictor.window->last_seen[context * 0x9e3779b97f4a7c15U >> 54U];
        const auto distance = static_cast<std::uint16_t>(position - last_seen);
        if (distance > 0 && distance <= format::longest_period && predictor.key_at(position - distance) == key) {
            predictor.period = distance;
        }
        last_seen = static_cast<std::uint16_t>(position);
        keep(scope, predictor, record, text);
    }
    predictor.key_at(position) = key;
}

void Archive::keep(format::Scope& scope, Predictor& predictor, const Record& record, std::string_view text) {
    if (scope.archive_end != 0) return;
    const auto slots = format::table<Record>(header_, format::archive);
    std::uint64_t& used = header_.sections[format::archive].used;
    // The last quarter is held back, so that a million short-lived scopes cannot crowd the world's calls out.
    const std::size_t limit =
        record.position > long_lived || scope.kind == format::ScopeKind::world ? slots.size() : slots.size() / 4 * 3;
    if (used + format::most_slots_of_call > limit) {
        scope.archive_end = record.position;
        return;
    }
    Record& kept = slots[used] = record;
    kept.period = predictor.period;
    if (coarse_) kept.flags |= Record::coarse;
    format::publish(used, write_text(used + 1, text, [&](std::uint64_t at) -> Record& { return slots[at]; }));
    coarse_ = used > slots.size() / 2;
    if (predictor.window == nullptr && record.position >= first_predicted && !free_windows_.empty()) {
        predictor.window = free_windows_.back();
        free_windows_.pop_back();
        *predictor.window = {};
    }
}

// Eight for each doubling of the count, so that every rank has them at the same positions.
void Archive::checkpoint(const format::Scope& scope) {
    const std::uint64_t position = scope.digest.count;
    if (position >> std::countr_zero(position) >= 16) return;
    const auto checkpoints = format::table<format::Checkpoint>(header_, format::checkpoints);
    std::uint64_t& used = header_.sections[format::checkpoints].used;
    if (used == checkpoints.size()) return;
    checkpoints[used] = {.scope = scope.number, .digest = scope.digest};
    format::publish(used, used + 1);
}

}  // namespace rollcall
