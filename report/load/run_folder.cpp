// The roll-call protocol: one file holds the call, and each host answers with a snapshot file of its own.
#include "load/run_folder.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "watchdog/small_file.h"

namespace rollcall::load {
namespace {

constexpr const char* call_name = "call";
constexpr auto longest_wait = std::chrono::milliseconds(2000);

// Rewritten in place at one length, so that a reader never finds it empty.
std::string call_text(const RollCall& call) {
    return fmt::format("{}{:20}\n", static_cast<char>(call.order), call.number);
}

}  // namespace

bool RunFolder::exists() const { return has(started); }

void RunFolder::create() const {
    make();
    try {
        // The call is there from the start: NFS remembers for a while that a file is missing, and a disk may fill up.
        create_once(call_name, call_text({}));
    } catch (const std::system_error&) {
        rmdir(path().c_str());
        throw;
    }
    create_once(started);
}

RollCall RunFolder::current_call() const {
    const std::string text = read(call_name);
    if (text.size() < 2) return {.order = Order::missing};
    return {std::strtoull(&text[1], nullptr, 10), static_cast<Order>(text[0])};
}

RollCall RunFolder::post(Order order) const {
    const RollCall before = current_call();
    if (before.ends_job()) return before;
    const RollCall call{before.number + (order == Order::abort ? 0 : 1), order};
    return overwrite(call_name, call_text(call)) ? call : before;
}

void RunFolder::announce(const Node& node) const {
    write(node.name + ".node", node.host + "\n" + node.local_folder.string());
}

bool RunFolder::knows(const Node& node) const { return has(node.name + ".node"); }

void RunFolder::withdraw(const Node& node) const { remove(node.name + ".node"); }

std::vector<Node> RunFolder::nodes() const {
    std::vector<Node> nodes;
    for (const fs::path& path : entries()) {
        const std::string text = path.extension() == ".node" ? read(path.filename()) : "";
        const std::size_t line = text.find('\n');
        if (line != std::string::npos) nodes.push_back({path.stem(), text.substr(0, line), text.substr(line + 1)});
    }
    return nodes;
}

bool RunFolder::has_answered(const Node& node, const RollCall& call) const {
    const Descriptor file(open(log_of(node.name).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    format::SnapshotPrefix prefix;
    return ::read(file.get(), &prefix, sizeof(prefix)) == sizeof(prefix) &&
           (prefix.final != 0 || prefix.answers >= call.number);
}

std::vector<Node> RunFolder::await(std::vector<Node> nodes, const RollCall& call,
                                   const std::function<void()>& pause) const {
    // The wait starts again with each answer: a busy file system is slow, but a frozen host is silent.
    for (auto deadline = std::chrono::steady_clock::now() + longest_wait;; pause()) {
        // Listing the folder makes NFS notice files that were renamed into it.
        static_cast<void>(entries());
        const auto now = std::chrono::steady_clock::now();
        if (std::erase_if(nodes, [&](const Node& node) { return has_answered(node, call); }) > 0)
            deadline = std::max(deadline, now + longest_wait / 2);
        if (nodes.empty() || now > deadline) return nodes;
    }
}

void RunFolder::copy_finished_logs(const RunFolder& from) const {
    for (const fs::path& log : from.entries()) {
        std::error_code ignored;
        if (log.extension() == ".log" && from.has_answered({.name = log.stem()}, {.number = UINT64_MAX}))
            fs::copy_file(log, path() / log.filename(), ignored);
    }
}

}  // namespace rollcall::load
