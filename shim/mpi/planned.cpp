// The parts of a plan that do not depend on the call's row.
#include "mpi/planned.h"

namespace rollcall::mpi {

void begin_plan(Plan& plan, Symbol& symbol, const Admission& admission) {
    const bool persistent = info(symbol.call).has(Arg::new_persistent_request);
    plan = {.record = {.depth = admission.depth,
                       .call = symbol.call,
                       .outer = admission.outer,
                       .thread = this_thread.thread->number,
                       .flags = admission.flags,
                       .path = admission.path},
            .epoch = memo_epoch.load(std::memory_order_relaxed),
            .symbol = &symbol,
            .function = symbol.real.found(),
            .state = admission.state,
            .recorder = &admission.state->recorder,
            .request = {.kind = format::HandleKind::request,
                        .flags = persistent ? format::Handle::persistent : format::Handle::active,
                        .call = symbol.call,
                        .path = admission.path}};
}

void set_plan_scope(const Held& held, Plan& plan, Word handle) {
    plan.scope = plan.state->scope_of(held, handle);
    if (plan.scope != nullptr) plan.request.scope = plan.record.scope = plan.scope->number;
    // The handle may yet come to stand for a scope that is tracked.
    if (plan.scope == nullptr && handle != 0) plan.epoch = 0;
}

}  // namespace rollcall::mpi
