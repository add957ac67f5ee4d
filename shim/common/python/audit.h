// Listens to the interpreter's audit events. A hook in C is the one way that a script can neither see nor replace.
#pragma once

#include <string_view>

#include "common/python/host.h"

namespace rollcall::python {

// Has `Start` called once, and then `Notify` for each event, both under the GIL. Each returns 0, or -1 if it leaves an
// exception for the script.
template <int (*Start)(), int (*Notify)(std::string_view event, Address arguments)>
void listen_to_audit_events(const Host& host) {
    using Hook = int(const char* event, void* arguments, void* data);
    const auto initialized = detail::symbol<int()>("Py_IsInitialized");
    const auto schedule = detail::symbol<int(int (*)(void*), void*)>("Py_AddPendingCall");
    if (initialized == nullptr || schedule == nullptr || initialized() == 0 || host.shutting_down()) return;
    // Adding the hook needs the GIL, which this thread may not hold. The main thread does it between two bytecodes.
    schedule(
        [](void*) {
            Hook* hook = [](const char* event, void* arguments, void*) {
                return Notify(event, reinterpret_cast<Address>(arguments));
            };
            const auto add = detail::symbol<int(Hook*, void*)>("PySys_AddAuditHook");
            const auto forget_refusal = detail::symbol<void()>("PyErr_Clear");
            if (add != nullptr && forget_refusal != nullptr && add(hook, nullptr) != 0) forget_refusal();
            return Start();
        },
        nullptr);
}

}  // namespace rollcall::python
