// Starts test_runners.py when a runner appears, and turns its events into incidents.
#include "process/test_runners.h"

#include "common/saved_errno.h"
#include "process/threads.h"

namespace rollcall {
namespace {

constexpr const char* listener_source =
#include "embedded/test_runners.inc"
    ;

constinit std::atomic<bool> inside_test = false;

// It runs in a namespace of its own, so the program sees no new module.
int run_listener() {
    using python::detail::symbol;
    constexpr int file_input = 257;
    const auto new_dict = symbol<void*()>("PyDict_New");
    const auto run = symbol<void*(const char*, int, void*, void*, void*)>("PyRun_StringFlags");
    const auto release = symbol<void(void*)>("Py_DecRef");
    const auto matches = symbol<int(void*)>("PyErr_ExceptionMatches");
    const auto clear = symbol<void()>("PyErr_Clear");
    void* const* ordinary = symbol<void*>("PyExc_Exception");
    if (!new_dict || !run || !release || !matches || !clear || ordinary == nullptr) return 0;
    void* names = new_dict();
    void* result = names != nullptr ? run(listener_source, file_input, names, names, nullptr) : nullptr;
    release(names);
    release(result);
    if (result != nullptr) return 0;
    if (matches(*ordinary) == 0) return -1;
    clear();
    return 0;
}

// An audit event's arguments.
class EventWords {
  public:
    EventWords(const Process& process, python::Address arguments)
        : objects_(process.paths.python().host().layout, {}), items_(objects_.items(arguments, most)) {
        items_.resize(most);
    }

    [[nodiscard]] std::string text(std::size_t at, std::size_t longest = 4096) const {
        if (const auto bytes = objects_.bytes(items_[at], longest)) return {bytes->begin(), bytes->end()};
        std::string text = python::shortened(objects_.str(items_[at], longest + 1).value_or(""), longest);
        std::ranges::replace(text, format::field_separator, ' ');
        return text;
    }
    [[nodiscard]] int number(std::size_t at) const {
        return static_cast<int>(objects_.integer(items_[at]).value_or(0));
    }

  private:
    static constexpr std::size_t most = 6;
    python::Objects<python::OwnMemory> objects_;
    std::vector<python::Address> items_;
};

void add_test_incident(const EventWords& words, bool began) {
    static constinit std::atomic<std::int64_t> events = 0;
    constexpr std::size_t longest_part = 220;
    std::string text = words.text(0, longest_part);
    python::Location location;
    if (began) {
        inside_test = !text.empty();
    } else {
        text += format::field_separator + words.text(1) + format::field_separator + words.text(2, longest_part);
        location = {.file = words.text(3), .function = words.text(5), .line = words.number(4)};
    }
    const Held held = this_thread.recorder().hold();
    const format::PlaceIndex place = PythonFrames::add(held, location);
    held->incidents.add(began ? format::IncidentKind::test_began : format::IncidentKind::test_left,
                        {.serial = held->header.calls}, text, held->paths.add(std::span(&place, 1)), ++events);
}

}  // namespace

int follow_test_runners() {
    const auto modules = python::detail::symbol<void*()>("PyImport_GetModuleDict");
    const auto find = python::detail::symbol<void*(void*, const char*)>("PyDict_GetItemString");
    if (modules == nullptr || find == nullptr) return 0;
    const bool loaded = find(modules(), "unittest.result") != nullptr || find(modules(), "_pytest.runner") != nullptr;
    return loaded ? run_listener() : 0;
}

int note_test_event(std::string_view event, python::Address arguments) {
    const bool own = event.starts_with("rollcall.test_");
    if (!own && (inside_test || (event != "import" && event != "os.putenv"))) return 0;
    const SavedErrno saved;
    const Process* process = current_process;
    if (process == nullptr) return 0;
    bool runner_appears = false;
    guarded([&] {
        const EventWords words(*process, arguments);
        if (own && recording()) add_test_incident(words, event == "rollcall.test_began");
        // pytest sets this variable before each test. unittest imports this module after its results.
        runner_appears = !own && words.text(0) == (event == "import" ? "unittest.main" : "PYTEST_CURRENT_TEST");
    });
    return runner_appears ? run_listener() : 0;
}

}  // namespace rollcall
