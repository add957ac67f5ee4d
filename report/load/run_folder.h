// A run's folder: the only thing that its hosts share, and how they ask each other for snapshots.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "format/log.h"

namespace rollcall::load {

namespace fs = std::filesystem;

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

    [[nodiscard]] bool ends_job() const { return order == Order::interrupt || order == Order::abort; }
};

// A watchdog that has not finished.
struct Node {
    std::string name;  // "job.host.pid", which its files are named after
    std::string host;
    fs::path local_folder;

    [[nodiscard]] std::uint64_t job() const { return std::strtoull(name.c_str(), nullptr, 16); }
};

class RunFolder {
  public:
    explicit RunFolder(fs::path path) : path_(std::move(path)) {}

    // `path` is a run, or a folder of runs, whose latest is taken. Throws if it is neither.
    static RunFolder find(const fs::path& path);

    [[nodiscard]] const fs::path& path() const { return path_; }
    [[nodiscard]] bool exists() const;
    // For its owner only. Throws on failure.
    void create() const;

    [[nodiscard]] RollCall current_call() const;
    // An order that ends the job stands for good.
    RollCall post(Order order) const;

    void announce(const Node& node) const;
    [[nodiscard]] bool knows(const Node& node) const;
    void withdraw(const Node& node) const;
    [[nodiscard]] std::vector<Node> nodes() const;
    [[nodiscard]] fs::path log_of(const std::string& node_name) const { return path_ / (node_name + ".log"); }
    [[nodiscard]] bool has_answered(const Node& node, const RollCall& call) const;

    // Returns the nodes that have not answered in time. `pause` is called between looks.
    std::vector<Node> await(std::vector<Node> nodes, const RollCall& call, const std::function<void()>& pause) const;

    // Whole or not at all, as other hosts may be reading. Throws on failure.
    void write(const fs::path& name, std::string_view contents) const;
    void append(const fs::path& name, std::string_view contents) const;
    // False if it is there already.
    [[nodiscard]] bool create_once(const fs::path& name, std::string_view contents = {}) const;
    [[nodiscard]] std::string read(const fs::path& name) const;
    [[nodiscard]] bool has(const fs::path& name) const;
    bool remove(const fs::path& name) const;

    void copy_finished_logs(const RunFolder& from) const;

    // Marks a finished run, and removes all but the latest few clean runs beside it.
    void close(bool clean) const;

    static constexpr const char* notices = "notices";  // what `rollcall run` is to print
    static constexpr const char* report = "report.txt";
    static constexpr const char* ended = "ended";
    static constexpr const char* overdue = "overdue";  // the launcher was told to end the job, and has had its time
    static constexpr const char* lost = "lost";        // a watchdog was killed with its job

  private:
    fs::path path_;
};

}  // namespace rollcall::load
