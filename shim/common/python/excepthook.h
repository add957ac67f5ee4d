// Learns of an exception that ends the script. By the time mpi4py calls MPI_Finalize, the interpreter has freed it.
#pragma once

#include <cstring>

#include "common/python/host.h"

namespace rollcall::python {

// Has `Notify` called, under the GIL, with the arguments of each `sys.excepthook` audit event. An audit hook written
// in C is the one way to listen that a script can neither see nor replace.
template <void (*Notify)(Address arguments)>
void listen_for_uncaught(const Host& host) {
    using Hook = int(const char* event, void* arguments, void* data);
    const auto initialized = detail::symbol<int()>("Py_IsInitialized");
    const auto schedule = detail::symbol<int(int (*)(void*), void*)>("Py_AddPendingCall");
    if (initialized == nullptr || schedule == nullptr || initialized() == 0 || host.shutting_down()) return;
    // Adding the hook needs the GIL, which this thread may not hold. The main thread does it between two bytecodes.
    schedule(
        [](void*) {
            Hook* hook = [](const char* event, void* arguments, void*) {
                if (std::strcmp(event, "sys.excepthook") == 0) Notify(reinterpret_cast<Address>(arguments));
                return 0;
            };
            const auto add = detail::symbol<int(Hook*, void*)>("PySys_AddAuditHook");
            const auto forget_refusal = detail::symbol<void()>("PyErr_Clear");
            if (add != nullptr && forget_refusal != nullptr && add(hook, nullptr) != 0) forget_refusal();
            return 0;
        },
        nullptr);
}

}  // namespace rollcall::python
