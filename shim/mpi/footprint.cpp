// Reading a buffer must never fault, so the kernel is asked first about any memory that is not surely there.
#include "mpi/footprint.h"

#include <link.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>

#include "common/saved_errno.h"
#include "common/small_file.h"

extern "C" void* __libc_stack_end;  // NOLINT(*-reserved-identifier): glibc's

namespace rollcall::mpi {
namespace {

constexpr std::int64_t probed_page = 4096;

std::int64_t address_of(const void* pointer) { return reinterpret_cast<std::intptr_t>(pointer); }

bool lies_within(const ByteRun& run, std::int64_t first, std::int64_t end) {
    return run.offset >= first && run.end() <= end;
}

// The executable's variables.
ByteRun find_static_data() {
    ByteRun found;
    const auto read_first = [](dl_phdr_info* program, std::size_t /*size*/, void* result) {
        for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
            if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
            *static_cast<ByteRun*>(result) = {static_cast<std::int64_t>(program->dlpi_addr + segment.p_vaddr),
                                              static_cast<std::int64_t>(segment.p_memsz)};
        }
        return 1;
    };
    dl_iterate_phdr(read_first, &found);
    return found;
}

std::int64_t find_heap_start() {
    const SavedErrno saved;
    constexpr int fields_after_name = 45;  // to start_brk, in proc(5)
    const std::string status = read_small_file("/proc/self/stat");
    std::size_t at = status.rfind(')');
    for (int field = 0; field < fields_after_name && at != std::string::npos; ++field) at = status.find(' ', at + 1);
    const std::int64_t start = at != std::string::npos ? std::strtoll(status.c_str() + at, nullptr, 10) : 0;
    return start > 0 ? start : INT64_MAX;
}

// Found when the library is loaded: the loader's lock must not be taken under the recorder's.
const ByteRun static_data = find_static_data();

bool is_surely_mapped(const ByteRun& run) {
    // The kernel maps nothing else this near to the main thread's stack.
    constexpr std::int64_t stack_gap = 64 << 20;
    const std::int64_t stack_top = address_of(__libc_stack_end);
    const std::int64_t frame = address_of(__builtin_frame_address(0));
    if (stack_top - frame < stack_gap && lies_within(run, frame, stack_top)) return true;
    if (lies_within(run, static_data.offset, static_data.end())) return true;
    static const std::int64_t heap_start = find_heap_start();
    return lies_within(run, heap_start, address_of(sbrk(0)));
}

// Has the kernel copy a byte of each page.
bool kernel_can_read(std::span<const ByteRun> runs) {
    const SavedErrno saved;
    std::array<iovec, 256> pages;  // NOLINT(*-member-init): filled as far as `count`
    std::size_t count = 0;
    const auto read_pages = [&] {
        std::array<char, pages.size()> bytes;  // NOLINT(*-member-init): never read
        const iovec into{bytes.data(), count};
        const auto wanted = static_cast<ssize_t>(std::exchange(count, 0));
        return wanted == 0 || process_vm_readv(getpid(), &into, 1, pages.data(), wanted, 0) == wanted;
    };
    std::int64_t next = INT64_MIN;  // the first page that has not been listed
    for (const ByteRun& run : runs) {
        for (next = std::max(next, run.offset / probed_page); next * probed_page < run.end(); ++next) {
            pages[count++] = {reinterpret_cast<void*>(next * probed_page), 1};
            if (count == pages.size() && !read_pages()) return false;
        }
    }
    return read_pages();
}

// Four sums at a time, which keeps up with memory.
std::uint64_t hash_memory(const ByteRun& run, std::uint64_t seed) {
    std::string_view rest(reinterpret_cast<const char*>(run.offset), run.bytes);
    std::array<std::uint64_t, 4> lanes{};
    if (rest.size() < sizeof(lanes)) return hash_text(rest, seed);
    for (; rest.size() >= sizeof(lanes); rest.remove_prefix(sizeof(lanes))) {
        std::array<std::uint64_t, 4> words{};
        std::memcpy(words.data(), rest.data(), sizeof(words));
        lanes = {mix(lanes[0], words[0]), mix(lanes[1], words[1]), mix(lanes[2], words[2]), mix(lanes[3], words[3])};
    }
    for (const std::uint64_t lane : lanes) seed = mix(seed, lane);
    return hash_text(rest, seed);
}

}  // namespace

void Footprint::add(Word buffer, const Layout& layout) {
    constexpr std::size_t most_pieces = 16 * Layout::most_runs;
    constexpr Word highest_address = Word{1} << 57U;
    repeats_ = repeats_ || (layout.exact && layout.overlaps_itself);
    for (const ByteRun& relative : layout.runs()) {
        const Word address = buffer + relative.offset;
        // A null buffer is MPI's to complain of.
        if (address < probed_page || address > highest_address || pieces_.size() == most_pieces) return;
        const ByteRun run{static_cast<std::int64_t>(address), relative.bytes};
        if (empty()) {
            bounds_ = run;
        } else if (pieces_.empty() && run.offset == bounds_.end()) {
            bounds_.bytes += run.bytes;
        } else {
            if (pieces_.empty()) pieces_.push_back(bounds_);
            pieces_.push_back(run);
        }
    }
}

bool Footprint::finish() {
    if (pieces_.empty()) return repeats_;
    if (!std::ranges::is_sorted(pieces_, {}, &ByteRun::offset)) std::ranges::sort(pieces_, {}, &ByteRun::offset);
    std::size_t kept = 0;
    for (const ByteRun& run : std::span(pieces_).subspan(1)) {
        ByteRun& last = pieces_[kept];
        repeats_ = repeats_ || run.offset < last.end();
        if (run.offset <= last.end()) {
            last.bytes = std::max(last.end(), run.end()) - last.offset;
        } else {
            pieces_[++kept] = run;
        }
    }
    pieces_.resize(kept + 1);
    bounds_ = {pieces_.front().offset, pieces_.back().end() - pieces_.front().offset};
    return repeats_;
}

std::int64_t Footprint::bytes() const {
    std::int64_t total = 0;
    for (const ByteRun& run : runs()) total += run.bytes;
    return total;
}

std::int64_t Footprint::overlap_of_runs(const Footprint& other) const {
    std::int64_t shared = 0;
    for (auto own = runs(), others = other.runs(); !own.empty() && !others.empty();) {
        const std::int64_t end = std::min(own[0].end(), others[0].end());
        shared += std::max<std::int64_t>(end - std::max(own[0].offset, others[0].offset), 0);
        auto& ended = own[0].end() == end ? own : others;
        ended = ended.subspan(1);
    }
    return shared;
}

std::optional<std::uint64_t> Footprint::digest() const {
    if (empty() || !(is_surely_mapped(bounds_) || kernel_can_read(runs()))) return std::nullopt;
    std::uint64_t hash = 0;
    for (const ByteRun& run : runs()) hash = hash_memory(run, hash);
    return hash;
}

}  // namespace rollcall::mpi
