// Each round copies every rank's main thread, and its other threads only if the main one waits for them.
#include "attach/sampler.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <thread>

#include "attach/calls.h"
#include "attach/python_process.h"
#include "attach/refusal.h"
#include "attach/return_watch.h"
#include "watch/kernel.h"

namespace rollcall::attach {
namespace {

constexpr int rounds = 6;
constexpr int fewest_rounds = 3;
constexpr std::size_t most_other_threads = 64;

// Lists each place once.
class PlaceList {
  public:
    explicit PlaceList(std::vector<SeenPlace>& places) : places_(places) {}

    std::size_t add(const watch::NativeFrame& frame, const watch::AddressSpace& space) {
        watch::ElfFile& file = *frame.code->file;
        const auto [known, added] = native_.try_emplace({&file, frame.return_address}, places_.size());
        if (!added) return known->second;
        const std::string id = file.build_id();
        const auto names = file.function_at(frame.return_address - 1);
        places_.push_back({.binary = space.path_from_here(*frame.code),
                           .build_id = {id.begin(), id.end()},
                           .stamp = file.stamp(),
                           .replaced = frame.code->replaced,
                           .offset = frame.return_address,
                           .function = names.empty() ? "" : std::string(names.front().name)});
        return known->second;
    }

    std::size_t add(const python::Location& at) {
        const auto [known, added] =
            python_.try_emplace({at.file, at.function, at.line, at.columns.first, at.columns.end}, places_.size());
        if (added) {
            places_.push_back({.function = at.function,
                               .file = at.file,
                               .line = at.line,
                               .first_column = static_cast<std::uint16_t>(at.columns.first),
                               .end_column = static_cast<std::uint16_t>(at.columns.end)});
        }
        return known->second;
    }

  private:
    std::vector<SeenPlace>& places_;
    std::map<std::pair<const watch::ElfFile*, std::uint64_t>, std::size_t> native_;
    std::map<std::tuple<std::string, std::string, int, int, int>, std::size_t> python_;
};

// Tests a frame for a function whose name starts so.
auto is_in_function(std::string_view start) {
    return [start](const watch::NativeFrame& frame) {
        const auto names = frame.code->file->function_at(frame.return_address - 1);
        return !names.empty() && names.front().name.starts_with(start);
    };
}

// One thread at one moment.
struct ThreadLook {
    watch::ThreadCopy copy;
    std::vector<PythonFrame> python_frames;
    watch::NativeStack stack;
    std::vector<CallOnStack> calls;

    // The index of the native frame that runs this Python frame.
    [[nodiscard]] std::size_t runner_of(const PythonFrame& frame) const {
        const auto is_further_out = [&](const watch::NativeFrame& native) {
            return native.registers[watch::stack_pointer] > frame.entered_at;
        };
        if (frame.entered_at == 0) return evaluator_of(&frame - python_frames.data());
        const auto beyond = std::ranges::find_if(stack.frames, is_further_out);
        return beyond - stack.frames.begin() - (beyond != stack.frames.begin() && beyond != stack.frames.end() ? 1 : 0);
    }

    // Before 3.11, each Python frame has an evaluator of its own, and the two lists are in one order.
    [[nodiscard]] std::size_t evaluator_of(std::size_t index) const {
        const auto evaluates = is_in_function("_PyEval_EvalFrameDefault");
        if (std::ranges::count_if(stack.frames, evaluates) != std::ssize(python_frames)) index = 0;
        const auto is_it = [&](const watch::NativeFrame& native) { return evaluates(native) && index-- == 0; };
        return std::ranges::find_if(stack.frames, is_it) - stack.frames.begin();
    }

    [[nodiscard]] bool is_in_named_call() const { return !calls.empty() && calls.front().name != unnamed_call; }

    [[nodiscard]] bool waits_for_a_thread() const {
        const std::optional<watch::SystemCall> call = watch::system_call_of(copy.pid, copy.tid);
        return calls.empty() && !copy.was_running && call && call->number == SYS_futex;
    }
};

class SampledRank {
  public:
    SampledRank(SeenRank& rank, watch::ElfFiles& files) : seen(rank), space(rank.pid, files), python(rank.pid, space) {
        seen.unknown_python = python.is_present() && !python.is_known();
    }

    void record(const ThreadLook& look, PlaceList& places) {
        if (look.copy.refused && seen.sightings.empty()) seen.refusal = why_refused(seen.pid);
        if (look.stack.frames.empty()) return;
        seen.refusal.clear();
        const char state = watch::status_of(seen.pid, look.copy.tid).state;
        Sighting& sighting = seen.sightings.emplace_back(
            Sighting{.path = path_of(look, places),
                     .whole = look.stack.whole,
                     .doing = look.copy.was_running ? "computing" : watch::activity_of(seen.pid, look.copy.tid),
                     .stopped = !look.copy.was_running && (state == 'T' || state == 't'),
                     .in_other_thread = look.copy.tid != seen.pid});
        sighting.script_ended = python.is_known() && look.python_frames.empty() && !sighting.in_other_thread &&
                                std::ranges::any_of(look.stack.frames, is_in_function("Py_"));
        for (const CallOnStack& call : look.calls) sighting.calls.push_back(call.name);
        if (look.calls.empty()) return;
        if (!watch_) watch_.emplace(look.copy, look.stack, look.calls.back().caller);
        watch_->compare(look.copy, look.stack, look.calls.back().caller);
        seen.progress = watch_->progress();
    }

    SeenRank& seen;
    watch::AddressSpace space;
    PythonProcess python;

  private:
    // What a library does beneath the program's call is its own affair, and differs at every look.
    std::vector<std::size_t> path_of(const ThreadLook& look, PlaceList& places) {
        std::vector<std::size_t> path;
        auto next_python = look.python_frames.begin();
        const auto add_python_within = [&](std::size_t native) {
            for (; next_python != look.python_frames.end() && look.runner_of(*next_python) <= native; ++next_python) {
                const python::Frame& frame = next_python->frame;
                const auto [known, added] = locations_.try_emplace({frame.instruction, frame.identity});
                if (added) known->second = python.locate(frame);
                if (known->second) path.push_back(places.add(*known->second));
            }
        };
        for (std::size_t at = look.calls.empty() ? 0 : look.calls.front().caller; at < look.stack.frames.size(); ++at) {
            add_python_within(at);
            const watch::NativeFrame& frame = look.stack.frames[at];
            if (frame.code->path.starts_with('/')) path.push_back(places.add(frame, space));
        }
        add_python_within(SIZE_MAX);
        std::ranges::reverse(path);
        return path;
    }

    std::optional<ReturnWatch> watch_;
    std::map<std::pair<python::Address, std::uint64_t>, std::optional<python::Location>> locations_;
};

struct RankThread {
    SampledRank* rank;
    pid_t tid;
};

std::vector<ThreadLook> look_at(const std::vector<RankThread>& threads) {
    std::vector<watch::ThreadCopy> copies;
    copies.reserve(threads.size());
    for (const auto& [rank, tid] : threads) copies.push_back({.pid = rank->seen.pid, .tid = tid});
    std::vector<ThreadLook> looks(threads.size());
    watch::copy_threads(
        copies, [&](std::size_t at) { looks[at].python_frames = threads[at].rank->python.frames(threads[at].tid); });
    for (std::size_t at = 0; at < threads.size(); ++at) {
        ThreadLook& look = looks[at];
        look.copy = std::move(copies[at]);
        look.stack = watch::unwind(look.copy, threads[at].rank->space);
        look.calls = calls_on(look.stack.frames,
                              look.python_frames.empty() ? SIZE_MAX : look.runner_of(look.python_frames.front()));
    }
    return looks;
}

// The thread that a main thread is likeliest to be waiting for: one inside a call, or else one that runs.
std::optional<ThreadLook> look_at_other_threads(SampledRank& rank) {
    std::vector<RankThread> others;
    for (const pid_t tid : watch::threads_of(rank.seen.pid)) {
        if (tid != rank.seen.pid && others.size() < most_other_threads) others.push_back({&rank, tid});
    }
    std::vector<ThreadLook> looks = look_at(others);
    auto chosen = std::ranges::find_if(looks, &ThreadLook::is_in_named_call);
    if (chosen == looks.end()) {
        chosen =
            std::ranges::find_if(looks, [](const auto& look) { return look.copy.was_running && look.calls.empty(); });
    }
    return chosen != looks.end() ? std::optional(std::move(*chosen)) : std::nullopt;
}

// There is a descriptor for each rank.
void allow_many_descriptors() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

void sample_rounds(HostSamples& host, std::chrono::milliseconds duration) {
    using Clock = std::chrono::steady_clock;
    allow_many_descriptors();
    watch::ElfFiles files;
    PlaceList places(host.places);
    std::deque<SampledRank> ranks;
    std::vector<RankThread> main_threads;
    for (SeenRank& rank : host.ranks) main_threads.push_back({&ranks.emplace_back(rank, files), rank.pid});

    Clock::time_point start;
    for (int round = 0; round < rounds; ++round) {
        if (round > 0) std::this_thread::sleep_until(start + duration * round / (rounds - 1));
        const Clock::time_point now = Clock::now();
        const std::vector<ThreadLook> looks = look_at(main_threads);
        for (std::size_t at = 0; at < ranks.size(); ++at) {
            const auto other = looks[at].waits_for_a_thread() ? look_at_other_threads(ranks[at]) : std::nullopt;
            ranks[at].record(other ? *other : looks[at], places);
        }
        // Every rank's call has been watched from the end of the first round.
        if (round == 0) start = Clock::now();
        if (round > 0) host.milliseconds = std::chrono::round<std::chrono::milliseconds>(now - start).count();
        const bool all_refused = std::ranges::none_of(host.ranks, &std::string::empty, &SeenRank::refusal);
        // On a crowded host the rounds themselves can use up the time.
        if ((all_refused && round > 0) || (round + 1 >= fewest_rounds && now - start >= duration)) break;
    }
}

// Whatever ends the parent reaches this process as a signal that waits until no rank is held.
[[noreturn]] void sample_for_parent(HostSamples host, std::chrono::milliseconds duration, int output) {
    setsid();
    std::signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    try {
        sample_rounds(host, duration);
        const std::string text = encode(host);
        _exit(write(output, text.data(), text.size()) == std::ssize(text) ? 0 : 1);
    } catch (const std::exception&) {
        _exit(1);
    }
}

}  // namespace

// A thread that is stopped just as it enters epoll_wait needs us alive to hide the stop from it. So the sampling is
// done by a child, which a SIGKILL for this process or its group does not reach.
void take_samples(HostSamples& host, std::chrono::milliseconds duration) {
    std::array<int, 2> ends{};
    const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start to take samples");
    if (child == 0) {
        close(ends[0]);
        sample_for_parent(host, duration, ends[1]);
    }
    close(ends[1]);
    const Descriptor input(ends[0]);
    std::string text;
    std::array<char, 16384> part{};
    for (ssize_t size = 0; (size = read(input.get(), part.data(), part.size())) > 0;) text.append(part.data(), size);
    waitpid(child, nullptr, 0);
    std::optional<HostSamples> sampled = decode(text);
    if (!sampled) throw std::runtime_error("the process that took the samples failed, or was killed");
    host = std::move(*sampled);
}

}  // namespace rollcall::attach
