// Leaves out the rows that were copied in mid-change.
#include "load/window_reader.h"

namespace rollcall::load {

void read_windows_and_lapses(const Sections& summary, const std::function<model::PathId(format::PathIndex)>& path,
                             model::Process& process) {
    const auto is_torn = [](const auto& row) { return row.check != row.expected_check(); };
    for (const format::Lapse& lapse : summary.rows<format::Lapse>(format::lapses)) {
        process.lapses.push_back({lapse.kind, lapse.call, path(lapse.path), lapse.other_call, path(lapse.other_path),
                                  lapse.scope, lapse.peer, lapse.serial, lapse.bytes, lapse.other_bytes});
    }
    model::OneSided& own = process.one_sided;
    for (const auto& span : summary.rows_in_use<format::WindowSpan>(format::window_spans, is_torn)) {
        const auto target = static_cast<std::int32_t>(span.target);
        if (span.kind == format::WindowSpan::Kind::offered) {
            own.parts.push_back({span.window, target, span.end, span.unit, span.call, path(span.path)});
        } else if (span.kind == format::WindowSpan::Kind::reached) {
            own.reaches.push_back({span.window, target, span.displacement, span.first, span.end, span.call,
                                   path(span.path), span.serial});
        }
    }
    for (const auto& access : summary.rows_in_use<format::WindowAccess>(format::window_accesses, is_torn)) {
        own.accesses.push_back({access.mode, access.concurrency, access.call, path(access.path), access.window,
                                access.serial, access.epoch, access.remote_round, access.local_round, access.target,
                                access.blocks, access.displacement, access.first, access.length, access.stride,
                                access.element});
    }
}

}  // namespace rollcall::load
