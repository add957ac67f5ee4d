// Times stalls by watching each thread's progress counter.
#include "watch/watched.h"

#include <linux/futex.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <climits>
#include <csignal>

#include "common/pid_namespace.h"
#include "model/process.h"
#include "watch/dormancy.h"
#include "watch/stack.h"

namespace rollcall::watch {
namespace {

using format::Observation;

// A thread that has not polled for this long has gone on to something else.
constexpr Milliseconds poll_gap{1000};
constexpr Milliseconds probe_period{400};

constexpr pid_t out_of_reach = INT_MAX;

// A live log is named "pid.namespace.time.log".
std::uint64_t namespace_in(const std::string& name) {
    const bool has_one = std::ranges::count(name, '.') == 3;
    return has_one ? std::strtoull(&name[name.find('.') + 1], nullptr, 10) : 0;
}

// A process locks its log before it gives it a size, and the lock lasts for as long as it has the log mapped.
bool is_abandoned(const std::filesystem::path& log) {
    const Descriptor file(open(log.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
    return !file || (lseek(file.get(), 0, SEEK_END) > 0 && flock(file.get(), LOCK_SH | LOCK_NB) == 0);
}

// For a message or a request, as opposed to a collective, a lock or a file.
bool awaits_message(const format::Thread& thread) {
    const Call call = thread.frames[0].record.call;
    const Shape shape = info(call).shape;
    return is_poll(call) || shape == Shape::message || shape == Shape::probe || shape == Shape::wait_all ||
           shape == Shape::wait_any;
}

// As a service thread does, which no rank need ever call upon.
bool listens_to_anyone(const format::Thread& thread) {
    const format::Record& record = thread.frames[0].record;
    const Shape shape = info(record.call).shape;
    return (shape == Shape::message || shape == Shape::probe) && record.source() == format::any_peer;
}

// `innermost` may be an MPI call that HDF5 makes.
format::Occupation occupation_in(const format::Record& innermost) {
    const CallInfo& row = info(innermost.call);
    const bool can_wait = row.has(Trait::blocks) || row.has(Trait::polls);
    if (row.api != Api::mpi || !can_wait || row.shape == Shape::local) return format::Occupation::working;
    const bool for_anyone = row.has(Arg::source) && innermost.source() == format::any_peer;
    return for_anyone ? format::Occupation::idle : format::Occupation::waiting;
}

// The one rank that the call waits for, if there is one.
std::int32_t awaited_peer(const format::Record& record) {
    const CallInfo& row = info(record.call);
    if (row.has(Arg::source) == row.has(Arg::destination)) return format::no_peer;
    return row.has(Arg::source) ? record.source() : record.peer;
}

}  // namespace

Watched::Watched(std::filesystem::path log)
    : log_(std::move(log)),
      own_pid_(static_cast<pid_t>(std::strtol(log_.filename().c_str(), nullptr, 10))),
      pid_namespace_(namespace_in(log_.filename())),
      pid_(is_within_reach(pid_namespace_) ? own_pid_ : out_of_reach),
      started_(status_of(pid_).started),
      pidfd_(static_cast<int>(syscall(434 /* pidfd_open */, pid_, 0))) {}

Watched::~Watched() {
    if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

bool Watched::attach() {
    if (header_ != nullptr || !kept_.empty()) return header_ != nullptr;
    const Descriptor file(open(log_.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
    format::Header header;
    struct stat status{};
    if (pread(file.get(), &header, sizeof(header), 0) != sizeof(header) || header.magic != format::magic ||
        fstat(file.get(), &status) != 0)
        return false;
    if (!load::is_own_layout(header, status.st_size)) return false;
    void* memory = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (memory == MAP_FAILED) return false;
    mapping_ = {static_cast<std::byte*>(memory), static_cast<std::size_t>(status.st_size)};
    header_ = static_cast<format::Header*>(memory);
    sections_ = header.sections;
    return true;
}

std::span<format::Thread> Watched::threads() const {
    const format::Extent& extent = sections_[format::threads];
    return {reinterpret_cast<format::Thread*>(&mapping_[extent.offset]),
            std::min<std::uint64_t>(format::observe(header_->sections[format::threads].used), extent.capacity)};
}

std::span<const format::Scope> Watched::scopes() const {
    if (header_ == nullptr) return {};
    const format::Extent& extent = sections_[format::scopes];
    return {reinterpret_cast<format::Scope*>(&mapping_[extent.offset]),
            std::min<std::uint64_t>(header_->sections[format::scopes].used, extent.capacity)};
}

void Watched::observe(Milliseconds elapsed, Milliseconds timeout) {
    stall_state_ = 0;
    timed_out_ = false;
    if (gone() || !attach()) return;
    Observation& seen = header_->observed;
    std::uint64_t progress = 0;
    for (const format::Thread& thread : threads()) progress += format::observe(thread.progress);
    const bool quiet = progress == seen.progress;
    // Time for which a process is stopped is nobody's stall.
    const bool stopped = quiet && is_stopped();
    seen.state = stopped ? Observation::State::stopped : Observation::State::alive;
    seen.timeout_ms = timeout.count();
    if (!quiet) seen.others_dormant = 0;
    seen.quiet_ms = quiet ? seen.quiet_ms + elapsed.count() : 0;
    seen.progress = progress;

    watches_.resize(threads().size());
    const Work work = !quiet ? Work::calls : main_thread_computes() ? Work::computing : Work::none;
    for (std::size_t index = 0; index < watches_.size(); ++index)
        observe_thread(threads()[index], watches_[index], work, stopped ? Milliseconds() : elapsed, timeout);
    since_probe_ += elapsed;
    if (since_probe_ >= probe_period && quiet &&
        seen.quiet_ms + probe_period.count() >= std::min<std::uint64_t>(model::settled_ms, timeout.count()))
        probe();
    if (stall_state_ != 0) stall_state_ += seen.others_dormant;
}

// An error handler may leave a call by longjmp. The wrapper's place on the stack is then soon used for something else.
bool Watched::has_jumped_out(const format::Thread& thread) const {
    const format::Frame& frame = thread.frames[std::clamp<std::size_t>(thread.depth, 1, thread.frames.size()) - 1];
    std::uint64_t return_address = 0;
    return RemoteMemory{pid_}.read(frame.stack + sizeof(return_address), &return_address, sizeof(return_address)) &&
           return_address != frame.return_address;
}

bool Watched::main_thread_computes() const {
    const auto waits = [](const format::Thread& thread) { return thread.depth > 0 || thread.polling != 0; };
    bool another_waits = false;
    for (const format::Thread& thread : threads()) {
        if (thread.tid == own_pid_ && waits(thread)) return false;
        another_waits = another_waits || (thread.tid != 0 && waits(thread));
    }
    return another_waits && status_of(pid_, pid_).state == 'R';
}

// A service thread is stalled only while the rest of its process gets nowhere. Other work excuses no other wait: a
// heartbeat goes on beside a main thread that hangs, and a main thread may spin on a helper that hangs.
bool Watched::stands_by(const format::Thread& thread, Work work) const {
    if (work == Work::none || thread.tid == own_pid_) return false;
    return work == Work::calls ? awaits_message(thread) : listens_to_anyone(thread);
}

void Watched::observe_thread(format::Thread& thread, ThreadWatch& watch, Work work, Milliseconds elapsed,
                             Milliseconds timeout) {
    const std::uint64_t progress = format::observe(thread.progress);
    watch.since_poll =
        thread.polls != std::exchange(watch.polls, thread.polls) ? Milliseconds() : watch.since_poll + elapsed;
    const bool inside = thread.depth > 0 && (progress != thread.seen_progress || !has_jumped_out(thread));
    const bool waiting = inside || (thread.polling != 0 && watch.since_poll < poll_gap);
    const auto limit = static_cast<std::uint64_t>(timeout.count());
    const bool on_standby = waiting && stands_by(thread, work);
    if (progress != thread.seen_progress || !waiting || (on_standby && work == Work::calls)) {
        note_cleared(thread, watch);
        thread.stalled_ms = 0;
        thread.activity.assign({});
        format::publish(thread.seen_progress, progress);
        return;
    }
    if (!on_standby) thread.stalled_ms += elapsed.count();
    watch.stalled_in = thread.frames[0].record;
    timed_out_ = timed_out_ || thread.stalled_ms >= limit;
    const bool settled = thread.stalled_ms >= model::settled_ms;
    if (settled || thread.stalled_ms >= limit)
        stall_state_ += mix(mix(thread.tid, progress), thread.stalled_ms / limit * 2 + (settled ? 1 : 0));
}

void Watched::note_cleared(const format::Thread& thread, const ThreadWatch& watch) {
    Observation& seen = header_->observed;
    if (thread.stalled_ms < std::max(seen.timeout_ms, seen.cleared_ms)) return;
    seen.cleared_ms = thread.stalled_ms;
    seen.cleared_call = watch.stalled_in.call;
    seen.cleared_path = watch.stalled_in.path;
}

void Watched::catch_up() {
    for (std::size_t index = 0; header_ != nullptr && index < std::min(watches_.size(), threads().size()); ++index) {
        const format::Thread& thread = threads()[index];
        if (format::observe(thread.progress) != thread.seen_progress) note_cleared(thread, watches_[index]);
    }
}

void Watched::probe() {
    since_probe_ = {};
    if (pid_ == out_of_reach) return;
    std::vector<pid_t> accounted(header_->mpi_threads.begin(), header_->mpi_threads.end());
    bool inside = false;
    Handlers handlers = Handlers::run_at_once;
    for (format::Thread& thread : threads()) {
        if (thread.tid == 0 || thread.stalled_ms == 0) continue;
        inside = true;
        accounted.push_back(thread.tid);
        if (thread.tid == pid_ && thread.python_state != 0) handlers = Handlers::held_by_python;
        thread.activity.assign(activity_of(pid_, thread.tid));
    }
    Observation& seen = header_->observed;
    if (!inside)
        seen.activity.assign(activity_of(pid_, threads().empty() || threads()[0].tid == 0 ? pid_ : threads()[0].tid));
    const bool concurrent = (header_->flags & format::Header::concurrent) != 0;
    seen.others_dormant = inside && concurrent && others_dormant(pid_, accounted, handlers) ? 1 : 0;
}

void Watched::take_stack() {
    if (gone() || header_ == nullptr || header_->observed.quiet_ms == 0) return;
    const format::Thread* busiest = nullptr;
    for (const format::Thread& thread : threads()) {
        if (thread.depth > 0 || thread.stalled_ms > 0) return;
        if (thread.tid != 0 && (busiest == nullptr || thread.progress > busiest->progress)) busiest = &thread;
    }
    if (busiest == nullptr) return;
    const format::Extent& extent = sections_[format::stack];
    std::string stack = stack_of(*header_, *busiest, Pause::if_running).substr(0, extent.capacity);
    stack.erase(stack.rfind('\n') + 1);
    stack.copy(reinterpret_cast<char*>(&mapping_[extent.offset]), stack.size());
    header_->sections[format::stack].used = stack.size();
    header_->observed.stack_progress = header_->observed.progress;
}

// The first thread to make a call, which is the one that started MPI.
const format::Thread* Watched::main_thread() const {
    return threads().empty() || threads()[0].tid == 0 ? nullptr : threads().data();
}

std::optional<format::TimeSpent> Watched::doing() const {
    if (header_ == nullptr || gone() || header_->stage == format::Stage::no_mpi ||
        header_->stage == format::Stage::starting || header_->stage == format::Stage::finalized)
        return std::nullopt;
    const format::Thread* thread = main_thread();
    if (thread == nullptr) return std::nullopt;
    const std::size_t depth = std::min<std::size_t>(format::observe(thread->depth), thread->frames.size());
    if (depth == 0) {
        const bool polls = thread->polling != 0 && !watches_.empty() && watches_[0].since_poll < Milliseconds(100);
        return format::TimeSpent{.occupation = polls ? format::Occupation::idle : format::Occupation::working};
    }
    const format::Record outermost = thread->frames[0].record;
    const format::Record innermost = thread->frames[depth - 1].record;
    return format::TimeSpent{.occupation = occupation_in(innermost),
                             .call = outermost.call,
                             .path = outermost.path,
                             .scope = innermost.scope,
                             .peer = awaited_peer(innermost)};
}

void Watched::take_late_stack() {
    const format::Thread* thread = main_thread();
    if (thread == nullptr) return;
    const std::uint64_t progress = format::observe(thread->progress);
    // The job is healthy, so it is not disturbed unless the user has asked for a closer look.
    const bool is_thorough = (header_->flags & format::Header::thorough) != 0;
    const std::string stack = stack_of(*header_, *thread, is_thorough ? Pause::if_running : Pause::never);
    const std::span<char> space = table<char>(format::late_stacks);
    if (stack.empty() || stack.size() >= space.size() || format::observe(thread->progress) != progress) return;
    // The oldest make room.
    std::string all = std::string(space.data(), std::min(used(format::late_stacks), space.size())) + stack + "\n";
    while (all.size() > space.size()) all.erase(0, std::min(all.find("\n\n"), all.size()) + 2);
    set_used(format::late_stacks, all.copy(space.data(), space.size()));
}

bool Watched::has_died() const {
    if (pid_ == out_of_reach) return is_abandoned(log_);
    const Status status = status_of(pid_);
    return status.dead() || status.started != started_;
}

bool Watched::is_dying() const { return dead_ || has_died() || status_of(pid_).dying; }

int Watched::mark_dead(std::uint32_t order) {
    dead_ = true;
    if (!attach() || header_->observed.state == Observation::State::dead) return 0;
    Observation& seen = header_->observed;
    if (const std::optional<int> code = exit_code_of(pidfd_.get(), pid_))
        seen.signal = WIFSIGNALED(*code) ? WTERMSIG(*code) : Observation::no_signal;
    seen.death_order = order;
    seen.state = Observation::State::dead;
    pidfd_ = Descriptor();
    return seen.signal;
}

void Watched::mark_alone() {
    if (header_ != nullptr) header_->observed.died_alone = 1;
}

void Watched::shrink() {
    constexpr std::size_t ring_slots = 64;
    if (header_ == nullptr) return;
    kept_ = load::snapshot(mapping_, {.ring_slots = ring_slots});
    munmap(mapping_.data(), mapping_.size());
    mapping_ = {};
    header_ = nullptr;
    unlink(log_.c_str());
}

std::string Watched::snapshot(load::Detail detail) const {
    return header_ != nullptr ? load::snapshot(mapping_, detail) : kept_;
}

bool Watched::asks() const {
    return !dead_ && header_ != nullptr && format::observe(header_->requests) != header_->observed.answered;
}

void Watched::answer() {
    if (!asks()) return;
    format::publish(header_->observed.answered, header_->requests);
    syscall(SYS_futex, &header_->observed.answered, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

void Watched::signal(int number) const {
    const bool is_ours = pid_ != out_of_reach || pid_namespace_ == own_pid_namespace();
    if (is_ours && !dead_ && !has_died()) kill(own_pid_, number);
}

}  // namespace rollcall::watch
