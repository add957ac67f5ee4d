// Follows the processes on this host, and puts their snapshots into one file.
#include "watch/host.h"

#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <thread>

#include "format/settings.h"

namespace rollcall::watch {
namespace {

namespace fs = std::filesystem;

void answer_for(const load::RunFolder& folder, const load::Node& node, const load::RollCall& call) {
    if (!is_own_local_folder(node.local_folder)) return;
    Host host(node.local_folder);
    host.scan();
    host.note_deaths();
    const bool ended = host.all_gone();
    // The snapshot for which the job was ended says more than what the kill left.
    if (!call.ends_job() || !folder.has_answered(node, call))
        folder.write(folder.log_of(node.name).filename(), host.snapshot(call, ended));
    if (!ended) return;
    if (host.any([](const Watched& process) {
            return process.header() != nullptr && (process.header()->flags & format::Header::exiting) == 0;
        })) {
        folder.write(load::RunFolder::lost, {});
    }
    if (host.dissolve()) folder.withdraw(node);
}

}  // namespace

void Host::scan() {
    std::error_code ignored;
    for (fs::directory_iterator entry(folder_, ignored); entry != fs::directory_iterator(); entry.increment(ignored)) {
        if (entry->path().extension() != ".log") continue;
        Watched& process = processes.try_emplace(entry->path().filename(), entry->path()).first->second;
        // An earlier watchdog may have numbered some deaths.
        if (process.attach()) deaths_ = std::max(deaths_, process.header()->observed.death_order);
    }
}

bool Host::wait(int bell, Milliseconds longest) {
    std::vector<pollfd> sources{{bell, POLLIN, 0}};
    bool unwatchable = false;
    for (const auto& [name, process] : processes) {
        if (process.pidfd() >= 0) sources.push_back({process.pidfd(), POLLIN, 0});
        unwatchable = unwatchable || (process.pidfd() < 0 && !process.dead());
    }
    using Clock = Sampler::Clock;
    const Clock::time_point deadline = Clock::now() + longest;
    int ready = 0;
    do {
        const auto pause = std::chrono::ceil<Milliseconds>(std::min(deadline, sampler_.due()) - Clock::now());
        ready = poll(sources.data(), sources.size(), static_cast<int>(std::max(pause, Milliseconds()).count()));
        if (Clock::now() >= sampler_.due()) sampler_.look(processes);
    } while (ready == 0 && Clock::now() < deadline);
    const bool rang = (sources[0].revents & POLLIN) != 0;
    // Before Linux 5.3 there is nothing to poll, and deaths are only looked for.
    if (ready > (rang ? 1 : 0) || unwatchable) note_deaths();
    if (rang) {
        std::array<char, 4096> rings{};
        [[maybe_unused]] const ssize_t count = read(bell, rings.data(), rings.size());
        scan();
    }
    return rang;
}

void Host::note_deaths() {
    std::vector<std::string> died;
    bool asked_to_end = false;
    const auto is_rank = [](const Watched& process) {
        return process.header() != nullptr && process.header()->stage != format::Stage::no_mpi;
    };
    for (auto& [name, process] : processes) {
        if (process.dead() || !process.has_died()) continue;
        died.push_back(name);
        const int signal = process.mark_dead(deaths_ + 1);
        asked_to_end =
            asked_to_end || (is_rank(process) && (signal == SIGTERM || signal == SIGINT || signal == SIGHUP));
    }
    if (died.empty()) return;
    ++deaths_;
    const auto survives = [&](const Watched& process) { return is_rank(process) && !process.is_dying(); };
    // A launcher that is told to stop passes these on to one rank after another, so the rest are given a moment.
    if (asked_to_end && !std::exchange(lingered_, true) && any(survives))
        std::this_thread::sleep_for(Milliseconds(150));
    const bool survivors = any(survives);
    for (const std::string& name : died) {
        Watched& process = processes.at(name);
        if (survivors) process.mark_alone();
        // A data loader can start thousands of workers, each with a log of its own.
        if (process.header() == nullptr || (process.header()->flags & format::Header::forked) == 0) continue;
        const bool uneventful = process.header()->sections[format::incidents].used == 0;
        process.shrink();
        if (uneventful || processes.size() > 4096) dead_helpers_.push_back(name);
    }
    forget_old_helpers();
}

void Host::forget_old_helpers() {
    constexpr std::size_t most_kept = 64;
    for (; dead_helpers_.size() > most_kept; dead_helpers_.pop_front()) processes.erase(dead_helpers_.front());
}

std::string Host::snapshot(const load::RollCall& call, bool final) {
    const bool full = final ? call.order == load::Order::interrupt : call.order != load::Order::brief;
    const bool brief = !final && !full;
    // The file grows with the host, not with its ranks: they share an allowance of recent calls.
    constexpr std::size_t least_slots = 128;
    const std::size_t allowance = full ? 65536 : brief ? 0 : 16384;
    const std::size_t ring_slots = std::max(least_slots, allowance / std::max<std::size_t>(processes.size(), 1));
    constexpr std::uint64_t small_archive = 256;

    format::SnapshotPrefix prefix{.final = final ? 1U : 0U, .answers = call.number};
    std::string out(sizeof(prefix), '\0');
    std::set<std::uint64_t> archived;
    for (auto& [name, process] : processes) {
        process.catch_up();
        if (full) process.take_stack();
        // A large archive is left out if another process has published the same sequences.
        bool novel = process.header() == nullptr || process.header()->sections[format::archive].used <= small_archive ||
                     processes.size() <= 4;
        for (const format::Scope& scope : process.scopes()) {
            if (scope.members.size > 1 && scope.digest.count > 0 && !brief)
                novel = archived.insert(scope.fold()).second || novel;
        }
        const std::string own = process.snapshot({.ring_slots = ring_slots, .archive = novel && !brief});
        prefix.processes += own.empty() ? 0 : 1;
        out += own;
    }
    std::memcpy(out.data(), &prefix, sizeof(prefix));
    return out;
}

bool Host::dissolve() {
    const Descriptor folder(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!folder) return true;
    if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0) return false;
    scan();
    if (!all_gone()) return false;
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
    return true;
}

bool is_own_local_folder(const fs::path& folder) {
    struct stat status{};
    return folder.filename().string().starts_with("rollcall-" + std::to_string(geteuid()) + "-") &&
           lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           fs::is_fifo(folder / format::bell_name);
}

std::string this_host() {
    utsname names{};
    uname(&names);
    return names.nodename;
}

bool ring(const load::Node& node) {
    const fs::path path = node.local_folder / format::bell_name;
    std::error_code ignored;
    const Descriptor bell(fs::is_fifo(path, ignored) ? open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC) : -1);
    return bell && (write(bell.get(), "", 1) == 1 || errno == EAGAIN);
}

load::RollCall call_the_roll(const load::RunFolder& folder, load::Order order) {
    std::vector<load::Node> nodes = folder.nodes();
    const auto orphaned = [](const load::Node& node) { return node.host == this_host() && !ring(node); };
    // With nobody left to answer, a new call would only make the last snapshots look out of date.
    const bool listening = std::ranges::any_of(nodes, [&](const load::Node& node) { return !orphaned(node); });
    const load::RollCall call =
        listening || order == load::Order::interrupt ? folder.post(order) : folder.current_call();
    std::erase_if(nodes, [&](const load::Node& node) {
        if (!orphaned(node)) return false;
        answer_for(folder, node, call);
        return true;
    });
    folder.await(nodes, call, [] { std::this_thread::sleep_for(Milliseconds(10)); });
    return call;
}

}  // namespace rollcall::watch
