// A buffer that is only read is hashed when its operation starts, and again when it ends.
#include "mpi/pending_buffers.h"

#include <algorithm>

namespace rollcall::mpi {
namespace {

void check_unchanged(const Held& held, const BufferUse& use, CallAt by) {
    if (!use.digest) return;
    const std::optional<std::uint64_t> now = use.read.digest();
    if (now == use.digest) return;
    note_lapse(held, now ? format::LapseKind::buffer_changed : format::LapseKind::buffer_unmapped, use.at, by,
               {.bytes = use.read.bytes()});
}

bool is_among(const BufferUse& use, std::span<const Word> requests) {
    return use.request && std::ranges::binary_search(requests, *use.request);
}

}  // namespace

void PendingBuffers::check_overlap(const Held& held, const BufferUse& use) {
    using enum format::LapseKind;
    for (BufferUse& earlier : pending_) {
        const std::int64_t overwritten = use.written.overlap(earlier.read);
        const std::int64_t written_twice = use.written.overlap(earlier.written);
        const std::int64_t read_early = use.read.overlap(earlier.written);
        if (overwritten + written_twice + read_early == 0) continue;
        // The change that follows is no second fault.
        if (overwritten > 0) earlier.digest.reset();
        const auto [kind, bytes] = written_twice > 0 ? std::pair(writes_pending_output, written_twice)
                                   : overwritten > 0 ? std::pair(writes_pending_input, overwritten)
                                                     : std::pair(reads_pending_output, read_early);
        note_lapse(held, kind, use.at, earlier.at, {.bytes = bytes});
    }
}

void PendingBuffers::begin(const Held& held, BufferUse&& use) {
    if (pending_.size() == most_) return note_lapse(held, format::LapseKind::too_many_buffers, {});
    const auto is_overwritten = [&](const BufferUse& other) { return use.read.overlap(other.written) > 0; };
    if (!use.read.empty() && !is_overwritten(use) && std::ranges::none_of(pending_, is_overwritten))
        use.digest = use.read.digest();
    pending_.push_back(std::move(use));
}

void PendingBuffers::keep_persistent(const Held& held, BufferUse use) {
    constexpr std::size_t inactive_for_each_pending = 8;
    if (persistent_.size() == inactive_for_each_pending * most_)
        return note_lapse(held, format::LapseKind::too_many_buffers, {});
    const Word request = use.request.value_or(0);
    persistent_.insert_or_assign(request, std::move(use));
}

const BufferUse* PendingBuffers::persistent(const Held& /*held*/, Word request) const {
    const auto found = persistent_.find(request);
    return found != persistent_.end() ? &found->second : nullptr;
}

void PendingBuffers::rename(const Held& held, Word persistent_request, Word now) {
    auto known = persistent_.extract(persistent_request);
    if (!known) return;
    known.mapped().request = now;
    keep_persistent(held, std::move(known.mapped()));
    for (BufferUse& use : pending_) {
        if (use.request == persistent_request) use.request = now;
    }
}

void PendingBuffers::complete(const Held& held, std::span<const Word> requests, CallAt by) {
    std::erase_if(pending_, [&](const BufferUse& use) {
        if (!is_among(use, requests)) return false;
        check_unchanged(held, use, by);
        return true;
    });
}

void PendingBuffers::abandon(const Held& /*held*/, std::span<const Word> requests) {
    std::erase_if(pending_, [&](const BufferUse& use) { return is_among(use, requests); });
}

void PendingBuffers::complete_transfers(const Held& held, format::ScopeNumber window, std::int32_t target, CallAt by) {
    std::erase_if(pending_, [&](const BufferUse& use) {
        if (use.window != window || (target != format::any_peer && target != use.target)) return false;
        check_unchanged(held, use, by);
        return true;
    });
}

}  // namespace rollcall::mpi
