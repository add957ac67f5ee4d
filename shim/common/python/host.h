// Finds the CPython interpreter that hosts this process.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <optional>

#include "common/python/debug_offsets.h"
#include "common/python/interpreter.h"

namespace rollcall::python {

struct Host {
    enum class Kind : std::uint8_t { absent, unknown, known };

    Kind kind = Kind::absent;
    std::uint32_t version = 0;
    bool free_threaded = false;
    Layout layout;

    // Set only when `kind` is `known`.
    void* (*this_thread_state)() = nullptr;
    const Address* finalizing_thread = nullptr;
    // Set for unknown versions too: calling it needs no layout.
    int (*is_finalizing)() = nullptr;

    // The calling thread's PyThreadState; 0 if it has none or the interpreter is gone.
    [[nodiscard]] Address thread_state() const {
        if (this_thread_state == nullptr) return 0;
        const auto state = reinterpret_cast<Address>(this_thread_state());
        // Shutdown frees the states of daemon threads, but leaves those threads their pointers.
        const Address finalizer = __atomic_load_n(finalizing_thread, __ATOMIC_RELAXED);
        return finalizer == 0 || finalizer == state ? state : 0;
    }

    // True from the start of interpreter shutdown, and after it. As with `sys.is_finalizing`, shutdown starts once
    // the `atexit` handlers have run.
    [[nodiscard]] bool shutting_down() const { return is_finalizing != nullptr && is_finalizing() != 0; }
};

namespace detail {

template <class T = const void>
T* symbol(const char* name) {
    void* found = dlsym(RTLD_DEFAULT, name);
    // The program's next `dlerror` must not report this miss.
    if (found == nullptr) dlerror();
    return reinterpret_cast<T*>(found);
}

// 0 if there is no CPython. Before 3.11 there is only a text, such as "3.9.18 (main, ..." or "3.10.0b2".
inline std::uint32_t running_version() {
    if (const auto* version = symbol<const unsigned long>("Py_Version")) return static_cast<std::uint32_t>(*version);
    const auto text = symbol<const char*()>("Py_GetVersion");
    unsigned major = 0, minor = 0, micro = 0;
    char next = 0;
    if (text == nullptr || std::sscanf(text(), "%u.%u.%u%c", &major, &minor, &micro, &next) < 3) return 0;
    const unsigned level = next == 'a' ? 0xA0 : next == 'b' ? 0xB0 : next == 'r' ? 0xC0 : 0xF0;
    return major << 24 | minor << 16 | micro << 8 | level;
}

// Up to 3.12 a trace-refs build has a longer object header. Later ones are laid out like any other build.
inline bool traces_references() { return symbol("PyModule_Create2TraceRefs") != nullptr; }

// Catches patched builds, which is the only check open to versions without a table of offsets. Type objects are
// static, so this works before `Py_Initialize`, and it follows no pointer.
inline bool sizes_agree(const Layout& layout) {
    const Objects objects(layout, OwnMemory{});
    const auto instance_size = [&](const char* type) {
        return objects.field(reinterpret_cast<Address>(symbol(type)), body::type_instance_size);
    };
    return instance_size("PyCode_Type") == layout.code.bytecode &&
           instance_size("PyTuple_Type") == layout.tuple_items &&
           instance_size("PyUnicode_Type") == layout.str.other_data + sizeof(Address);
}

}  // namespace detail

// Looks the interpreter up by its exported symbols. Slow; callers keep the result.
inline Host find_host() {
    Host host;
    host.version = detail::running_version();
    if (host.version == 0) return host;
    host.kind = Host::Kind::unknown;

    const bool from_3_13 = series_of(host.version) >= 0x030D;
    host.is_finalizing = detail::symbol<int()>(from_3_13 ? "Py_IsFinalizing" : "_Py_IsFinalizing");

    const auto* runtime = detail::symbol<const Address>("_PyRuntime");
    const auto this_thread_state = detail::symbol<void*()>("PyGILState_GetThisThreadState");
    const auto table = DebugOffsets::at(runtime, host.version);
    if (runtime == nullptr || this_thread_state == nullptr || (from_3_13 && !table)) return host;

    host.free_threaded = table && table->free_threaded();
    std::optional<Layout> layout = layout_for(host.version, host.free_threaded);
    if (layout && table) layout = table->confirm(*layout);
    if (!layout || detail::traces_references() || !detail::sizes_agree(*layout)) return host;

    host.kind = Host::Kind::known;
    host.layout = *layout;
    host.this_thread_state = this_thread_state;
    host.finalizing_thread = runtime + (table ? table->finalizing_thread() : layout->finalizing) / sizeof(Address);
    return host;
}

}  // namespace rollcall::python
