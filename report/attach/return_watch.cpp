// The processor counts arrivals at the return address. That changes nothing in the rank, sends it no signal, and ends
// with our descriptor. Where the kernel forbids it, a change in the callers' variables shows most loops.
#include "attach/return_watch.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "format/hash.h"

namespace rollcall::attach {
namespace {

Descriptor count_first_arrival(pid_t tid, std::uint64_t address) {
    perf_event_attr event{};
    event.type = PERF_TYPE_BREAKPOINT;
    event.size = sizeof(event);
    event.bp_type = HW_BREAKPOINT_X;
    event.bp_addr = address;
    event.bp_len = sizeof(long);
    event.sample_period = 1;
    event.disabled = event.exclude_kernel = event.exclude_hv = 1;
    Descriptor counter(static_cast<int>(syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC)));
    // It turns itself off after one, so that a healthy loop is not slowed.
    return counter && ioctl(counter.get(), PERF_EVENT_IOC_REFRESH, 1) == 0 ? std::move(counter) : Descriptor();
}

std::uint64_t hash_of_callers(const watch::ThreadCopy& thread, const watch::NativeStack& stack, std::size_t caller) {
    const auto offset = [&](const watch::NativeFrame& frame) {
        return std::min<std::uint64_t>(frame.registers[watch::stack_pointer].value_or(0) - thread.stack_start,
                                       thread.stack.size());
    };
    const std::uint64_t first = offset(stack.frames[caller]);
    return hash_text(std::string_view(thread.stack).substr(first, offset(stack.frames.back()) - first));
}

}  // namespace

ReturnWatch::ReturnWatch(const watch::ThreadCopy& thread, const watch::NativeStack& stack, std::size_t caller)
    : tid_(thread.tid),
      counter_(count_first_arrival(tid_, stack.frames[caller].return_address + stack.frames[caller].code->bias)),
      registers_(stack.frames[caller].registers),
      variables_(hash_of_callers(thread, stack, caller)) {}

void ReturnWatch::compare(const watch::ThreadCopy& thread, const watch::NativeStack& stack, std::size_t caller) {
    if (counter_ || thread.tid != tid_) return;
    changed_ = changed_ || hash_of_callers(thread, stack, caller) != variables_;
    for (const std::size_t number : watch::preserved_registers) {
        const std::optional<std::uint64_t>& now = stack.frames[caller].registers[number];
        changed_ = changed_ || (now && registers_[number] && now != registers_[number]);
    }
}

Progress ReturnWatch::progress() const {
    std::uint64_t arrivals = 0;
    if (counter_ && read(counter_.get(), &arrivals, sizeof(arrivals)) == sizeof(arrivals))
        return arrivals > 0 ? Progress::returned : Progress::none;
    return changed_ ? Progress::returned : Progress::none_seen;
}

}  // namespace rollcall::attach
