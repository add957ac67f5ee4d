// Of the accesses to one target only the farthest is kept, as this rank's own displacement unit measures it.
#include "mpi/one_sided.h"

#include <limits>

#include "mpi/query.h"
#include "process/process.h"

namespace rollcall::mpi {
namespace {

using format::WindowSpan;

// An access before the window's start is as bad as any beyond its end.
double distance_of(std::int64_t displacement, std::int64_t unit, std::int64_t first, std::int64_t end) {
    const double start = static_cast<double>(displacement) * static_cast<double>(unit);
    return start + static_cast<double>(first) < 0 ? std::numeric_limits<double>::max()
                                                  : start + static_cast<double>(end);
}

void write_span(WindowSpan& row, WindowSpan span) {
    span.check = span.expected_check();
    row = span;
}

}  // namespace

OneSided::Window* OneSided::find(format::ScopeNumber scope) {
    if (latest_.first != scope) [[unlikely]] {
        const auto found = windows_.find(scope);
        latest_ = {scope, found != windows_.end() ? &found->second : nullptr};
    }
    return latest_.second;
}

WindowSpan* OneSided::new_row(Window& window) {
    WindowSpan* row = spans_.take();
    if (row == nullptr && !of_freed_windows_.empty()) {
        row = of_freed_windows_.front();
        of_freed_windows_.pop_front();
    }
    if (row == nullptr) return nullptr;
    *row = {};
    window.rows.push_back(row);
    return row;
}

void OneSided::open(const Held& held, const format::Scope& scope, std::int64_t size, std::int64_t unit) {
    Window& window = windows_.try_emplace(scope.number, scope.members).first->second;
    latest_ = {scope.number, &window};
    accesses.note_window(held, scope);
    WindowSpan* row = new_row(window);
    if (row == nullptr) return note_lapse(held, format::LapseKind::too_many_targets, {});
    const bool dynamic = size < 0;
    window.unit = dynamic ? 0 : unit;
    write_span(*row, {.kind = WindowSpan::Kind::offered,
                      .call = scope.created_by,
                      .path = scope.created_at,
                      .window = scope.id,
                      .target = scope.members.self,
                      .unit = dynamic ? 1 : unit,
                      .end = dynamic ? std::numeric_limits<std::int64_t>::max() : size});
}

void OneSided::close(const Held& /*held*/, const format::Scope& scope) {
    const Window* window = find(scope.number);
    if (window == nullptr) return;
    of_freed_windows_.insert(of_freed_windows_.end(), window->rows.begin(), window->rows.end());
    windows_.erase(scope.number);
    latest_ = {};
}

void OneSided::doubt(const Held& /*held*/, format::ScopeNumber scope) {
    if (Window* window = find(scope)) window->in_doubt = true;
}

void OneSided::synchronise(const Held& held, const format::Scope& scope, const Synchronisation& call) {
    Window* window = find(scope.number);
    if (window == nullptr || window->in_doubt) return;
    if (const auto breach = window->epochs.synchronise(call)) [[unlikely]] {
        window->in_doubt = true;
        note_lapse(held, breach->kind, call.at, breach->other, {.scope = scope.number, .peer = call.target});
    } else if (is_thorough()) {
        const auto is_exclusive = [](const auto& each) { return each.second.epochs.holds_exclusive_lock(); };
        accesses.note_synchronisation(held, scope, window->counts, call, std::ranges::any_of(windows_, is_exclusive));
    }
}

void OneSided::end_exposure(const Held& /*held*/, const format::Scope& scope) {
    if (Window* window = find(scope.number)) window->epochs.end_exposure();
}

OneSided::TypeExtent OneSided::extent_of(Held& held, Word type) {
    if (const TypeExtent* known = extents_.find(type)) [[likely]] {
        return *known;
    }
    if (!abi_.plausible_type(type)) return {};
    const TypeExtent extent = held.without_lock([type] {
        TypeExtent asked;
        std::int64_t size = 0;
        std::int64_t lower_bound = 0;
        const bool has_data = query::type_size(type, &size) == 0 && size > 0 &&
                              query::type_get_true_extent(type, &asked.first, &asked.bytes) == 0 &&
                              query::type_get_extent(type, &lower_bound, &asked.step) == 0;
        return has_data ? asked : TypeExtent{};
    });
    if (extents_.full()) extents_.clear();
    if (extents_.find(type) == nullptr) extents_.insert(type, extent);
    return extent;
}

// The data moves as if one side sent it and the other received it.
void OneSided::check_sides(Held& held, const format::Scope& scope, const Transfer& call) {
    const Payload here = datatypes_.payload(held, call.at_origin.count, call.at_origin.type);
    const Payload there = datatypes_.payload(held, call.at_target.count, call.at_target.type);
    const bool fetches = call.mode == format::AccessMode::read || call.mode == format::AccessMode::atomic_read;
    if (here.matches(there) || (fetches ? there.bytes < here.bytes : here.bytes < there.bytes)) return;
    note_lapse(held, format::LapseKind::sides_differ, call.at, {},
               {.scope = scope.number, .peer = call.target, .bytes = here.bytes, .other_bytes = there.bytes});
}

void OneSided::note_reach(const Held& held, const format::Scope& scope, Window& window, const Transfer& call,
                          const TypeExtent& element) {
    std::int64_t last = 0;  // where the last element starts
    if (__builtin_mul_overflow(call.at_target.count - 1, element.step, &last) || std::abs(last / 4) > INT64_MAX / 8)
        return;
    const std::int64_t first = element.first + std::min<std::int64_t>(last, 0);
    const std::int64_t end = element.first + element.bytes + std::max<std::int64_t>(last, 0);
    WindowSpan** known = window.farthest.find(call.target);
    WindowSpan* row = known != nullptr ? *known : new_row(window);
    if (row == nullptr) [[unlikely]] {
        note_lapse(held, format::LapseKind::too_many_targets, {});
        row = window.rows.size() > 1 ? window.rows.back() : nullptr;
        if (row == nullptr) return;
    }
    if (known == nullptr) window.farthest.insert(call.target, row);
    if (row->kind == WindowSpan::Kind::reached && distance_of(call.displacement, window.unit, first, end) <=
                                                      distance_of(row->displacement, window.unit, row->first, row->end))
        return;
    write_span(*row, {.kind = WindowSpan::Kind::reached,
                      .call = call.at.call,
                      .path = call.at.path,
                      .window = scope.id,
                      .target = call.target,
                      .displacement = call.displacement,
                      .first = first,
                      .end = end,
                      .serial = held->header.calls});
}

void OneSided::log_access(Held& held, const format::Scope& scope, const Transfer& call) {
    const Word type = call.at_target.type;
    const Layout layout = layouts_.of(held, call.at_target.count, type);
    const bool atomic = call.mode == format::AccessMode::atomic_read || call.mode == format::AccessMode::atomic_write;
    const std::uint64_t element = atomic ? datatypes_.payload(held, 1, type).signature : format::any_signature;
    Window* window = find(scope.number);
    if (window == nullptr || window->in_doubt) return;
    accesses.note_transfer(held, window->counts, window->epochs.mode(call.target), layout.runs(),
                           {.mode = call.mode,
                            .call = call.at.call,
                            .path = call.at.path,
                            .window = scope.id,
                            .target = call.target,
                            .displacement = call.displacement,
                            .element = element != format::any_signature ? element : 0});
}

void OneSided::transfer(Held& held, const format::Scope& scope, const Transfer& call) {
    // MPIs return at once from a call that moves nothing, whatever the epoch.
    if (call.target < 0 || call.target >= scope.members.size || call.at_target.count <= 0) return;
    const TypeExtent element = extent_of(held, call.at_target.type);
    Window* window = find(scope.number);
    if (window == nullptr || element.bytes == 0) return;
    if (!window->in_doubt) {
        if (const auto breach = window->epochs.transfer(call.at, call.target, makes_request(call.at.call))) {
            window->in_doubt = true;
            note_lapse(held, breach->kind, call.at, breach->other, {.scope = scope.number, .peer = call.target});
        }
    }
    if (window->unit > 0) note_reach(held, scope, *window, call, element);
    if (call.at_origin != call.at_target) check_sides(held, scope, call);
    if (is_thorough()) log_access(held, scope, call);
}

}  // namespace rollcall::mpi
