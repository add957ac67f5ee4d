// The roll-call protocol: one shared value holds the call, and each host answers with a snapshot file of its own.
#include "load/run_folder.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <deque>

#include "common/small_file.h"
#include "load/shared_value.h"

namespace rollcall::load {
namespace {

constexpr auto longest_wait = std::chrono::milliseconds(2000);

SharedValue call_in(const RunFolder& folder) { return SharedValue(folder.path() / "calls"); }

std::string call_text(const RollCall& call) {
    return fmt::format("{}{}.{}", static_cast<char>(call.order), call.number, call.last_full);
}

RollCall parse_call(const std::string& text) {
    if (text.size() < 2) return {.order = Order::missing};
    char* rest = nullptr;
    const std::uint64_t number = std::strtoull(&text[1], &rest, 10);
    return {number, static_cast<Order>(text[0]), *rest == '.' ? std::strtoull(rest + 1, nullptr, 10) : 0};
}

// Holds an empty file for each of a job's nodes that is still running. Only the last to leave can remove the folder,
// so none has to read the others' files to learn that it is the last.
SharedFolder running_beside(const RunFolder& folder, const Node& node) {
    return SharedFolder(folder.path() / (node.job_name() + ".running"));
}

}  // namespace

bool RunFolder::exists() const { return has(started); }

void RunFolder::create() const {
    make();
    try {
        // Not empty, so that a full disk shows now.
        create_once(started, "\n");
    } catch (const std::system_error&) {
        rmdir(path().c_str());
        throw;
    }
    // The call is there from the start: NFS remembers for a while that a file is missing.
    call_in(*this).create(call_text({}));
}

RollCall RunFolder::current_call() const {
    const std::optional<std::string> text = call_in(*this).read();
    // Runs of log format 1 keep it in a file.
    return parse_call(text ? *text : read("call"));
}

RollCall RunFolder::post(Order order) const {
    RollCall before = current_call();
    while (!before.ends_job()) {
        RollCall call{before.number + (order == Order::abort ? 0 : 1), order, before.last_full};
        if (order == Order::full) call.last_full = call.number;
        if (call_in(*this).replace(call_text(before), call_text(call))) return call;
        // If nobody else has posted meanwhile, the folder cannot be written.
        const RollCall now = current_call();
        if (std::exchange(before, now) == now) break;
    }
    return before;
}

void RunFolder::announce(const Node& node) const {
    write(node.name + ".node", node.host + "\n" + node.local_folder.string());
    const SharedFolder running = running_beside(*this, node);
    running.make();
    running.create_once(node.name);
}

bool RunFolder::sign_off(const Node& node) const {
    const SharedFolder running = running_beside(*this, node);
    // A host that signs off again must not take the empty folder from the last one, which would then not report.
    return running.remove(node.name) && rmdir(running.path().c_str()) == 0;
}

bool RunFolder::knows(const Node& node) const { return has(node.name + ".node"); }

void RunFolder::withdraw(const Node& node) const {
    sign_off(node);
    remove(node.name + ".node");
}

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

std::vector<Node> RunFolder::await(const std::vector<Node>& nodes, const RollCall& call,
                                   const std::function<void()>& pause) const {
    std::deque<Node> silent(nodes.begin(), nodes.end());
    const auto answered = [&](const Node& node) { return has_answered(node, call); };
    for (auto deadline = std::chrono::steady_clock::now() + longest_wait;; pause()) {
        // Opening the folder makes NFS notice files that were renamed into it.
        const Descriptor folder(open(path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        const auto now = std::chrono::steady_clock::now();
        const std::size_t before = silent.size();
        // A look ends at the first host that is silent, so that waiting costs the same however many there are.
        while (!silent.empty() && answered(silent.front())) silent.pop_front();
        if (now > deadline) std::erase_if(silent, answered);
        // The wait starts again with each answer: a busy file system is slow, but a frozen host is silent.
        if (silent.size() < before) deadline = std::max(deadline, now + longest_wait / 2);
        if (silent.empty() || now > deadline) return {silent.begin(), silent.end()};
        silent.push_back(silent.front());
        silent.pop_front();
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
