// The turn's value is "free", or "NODE@TIME". Each change names the value that it replaces, so a holder that has lost
// the turn cannot disturb the next.
#include "watch/turn.h"

#include <spdlog/fmt/fmt.h>

#include <condition_variable>

namespace rollcall::watch {
namespace {

constexpr const char* free_turn = "free";
constexpr auto renewal_period = std::chrono::seconds(1);
constexpr auto longest_silence = std::chrono::seconds(5);

}  // namespace

Turn::Turn(const std::filesystem::path& path, std::string node_name, LastSeen& seen)
    : value_(path), node_name_(std::move(node_name)) {
    const std::optional<std::string> found = value_.read();
    if (!found) value_.create(free_turn);
    const std::string holder = found.value_or(free_turn);
    const auto now = std::chrono::steady_clock::now();
    if (holder != seen.holder) seen = {holder, now};
    // A mark with our own name was left by the watchdog that we replace.
    if (holder != free_turn && !holder.starts_with(node_name_ + "@") && now - seen.since < longest_silence) return;
    mark_ = holder;
    if (!renew()) {
        // Nobody got there first, so it is the folder that refused.
        const int error = errno;
        if (error != ENOENT)
            throw std::system_error(error, std::generic_category(), "cannot write " + path.parent_path().string());
        return;
    }
    renewer_ = std::jthread([this](const std::stop_token& stop) {
        std::mutex own;
        std::unique_lock lock(own);
        std::condition_variable_any pause;
        while (!pause.wait_for(lock, stop, renewal_period, [&] { return stop.stop_requested(); }) && renew()) continue;
    });
}

Turn::~Turn() {
    renewer_ = {};
    if (!mark_.empty()) value_.replace(mark_, free_turn);
}

bool Turn::renew() {
    const std::lock_guard lock(mutex_);
    const std::string next =
        fmt::format("{}@{}", node_name_, std::chrono::steady_clock::now().time_since_epoch().count());
    mark_ = !mark_.empty() && value_.replace(mark_, next) ? next : "";
    return !mark_.empty();
}

}  // namespace rollcall::watch
