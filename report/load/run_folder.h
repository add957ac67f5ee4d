// A run's folder: the only thing that its hosts share, and how they ask each other for snapshots.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "format/log.h"
#include "load/shared_folder.h"

namespace rollcall::load {

// What every host's watchdog is asked to do.
enum class Order : char {
    missing = '?',  // the folder has vanished
    none = '-',
    brief = 'b',      // publish enough to prove a fault
    full = 'f',       // publish everything, with stacks
    interrupt = 'i',  // publish everything for the last time: the job is about to be ended
    abort = 'a',      // keep the last snapshot, and end the job
};

struct RollCall {
    std::uint64_t number = 0;
    Order order = Order::none;
    std::uint64_t last_full = 0;  // the number of the latest call that asked for everything

    bool operator==(const RollCall&) const = default;
    // What a host owes whose last answer was to that call. A brief call does not cancel a full one before it.
    [[nodiscard]] RollCall owed_since(std::uint64_t answered) const {
        return {number, order == Order::brief && last_full > answered ? Order::full : order, last_full};
    }
    [[nodiscard]] bool ends_job() const { return order == Order::interrupt || order == Order::abort; }
};

// A watchdog that has not finished.
struct Node {
    std::string name;  // "job.host.namespace.pid", which its files are named after
    std::string host;
    fs::path local_folder;

    [[nodiscard]] std::uint64_t job() const { return std::strtoull(name.c_str(), nullptr, 16); }
    [[nodiscard]] std::string job_name() const { return name.substr(0, name.find('.')); }
};

class RunFolder : public SharedFolder {
  public:
    using SharedFolder::SharedFolder;

    [[nodiscard]] bool exists() const;
    // For its owner only. Throws on failure.
    void create() const;

    [[nodiscard]] RollCall current_call() const;
    // Any number of processes may post at once. An order that ends the job stands for good.
    RollCall post(Order order) const;

    void announce(const Node& node) const;
    [[nodiscard]] bool knows(const Node& node) const;
    // Once its last snapshot is there. True for the last of its job's nodes to do so, and for no other.
    bool sign_off(const Node& node) const;
    void withdraw(const Node& node) const;
    [[nodiscard]] std::vector<Node> nodes() const;
    [[nodiscard]] fs::path log_of(const std::string& node_name) const { return path() / (node_name + ".log"); }
    [[nodiscard]] bool has_answered(const Node& node, const RollCall& call) const;

    // Returns the nodes that have not answered in time. `pause` is called between looks.
    std::vector<Node> await(const std::vector<Node>& nodes, const RollCall& call,
                            const std::function<void()>& pause) const;

    void copy_finished_logs(const RunFolder& from) const;

    static constexpr const char* started = "started";
    static constexpr const char* began = ".began";     // after a job's name; its time is that of the job's first call
    static constexpr const char* notices = "notices";  // what `rollcall run` is to print
    static constexpr const char* report = "report.txt";
    static constexpr const char* ended = "ended";
    static constexpr const char* overdue = "overdue";  // the launcher was told to end the job, and has had its time
    static constexpr const char* lost = "lost";        // a watchdog was killed with its job
};

}  // namespace rollcall::load
