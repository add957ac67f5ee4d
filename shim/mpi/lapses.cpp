// Chooses which lapses stay.
#include "mpi/lapses.h"

namespace rollcall::mpi {

void note_lapse(const Held& held, format::LapseKind kind, CallAt at, CallAt other, format::Lapse details) {
    constexpr int share = 4;
    const auto table = format::table<format::Lapse>(held->header, format::lapses);
    std::uint64_t& used = held->header.sections[format::lapses].used;
    int alike = 0;
    for (const format::Lapse& old : table.first(used)) {
        if (old.kind == kind && (++alike == share || (old.path == at.path && old.other_path == other.path))) return;
    }
    if (used == table.size()) return;
    details.kind = kind;
    details.call = at.call;
    details.path = at.path;
    details.other_call = other.call;
    details.other_path = other.path;
    if (details.serial == 0) details.serial = held->header.calls;
    table[used] = details;
    format::publish(used, used + 1);
}

}  // namespace rollcall::mpi
