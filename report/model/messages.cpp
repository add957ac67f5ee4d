// Sets each pair's sent counts against its received counts.
#include "model/messages.h"

#include <algorithm>
#include <tuple>

namespace rollcall::model {
namespace {

struct Flow {
    const Scope* scope;
    std::int32_t receiver;
    std::int32_t sender;
    std::int32_t tag;
    std::int64_t count;  // negative if received
    const Channel* channel;

    [[nodiscard]] auto pair() const { return std::tuple(scope, receiver, sender); }
};

struct Total {
    std::int64_t count = 0;
    const Channel* sent_by = nullptr;
    bool has_receives = false;
};

std::vector<Flow> flows_of(const Job& job) {
    std::vector<Flow> flows;
    for (const Process& process : job.processes) {
        for (const Channel& channel : process.channels) {
            const Scope* scope = job.scope(process, channel.scope);
            if (scope == nullptr) continue;
            const std::int32_t self = process.scope(channel.scope)->members.self;
            // No real count comes near this, and sums of damaged ones must not overflow.
            const auto count = [](std::uint64_t value) { return static_cast<std::int64_t>(value % (1LL << 44)); };
            if (channel.sent > 0)
                flows.push_back({scope, channel.peer, self, channel.tag, count(channel.sent), &channel});
            if (channel.received > 0)
                flows.push_back({scope, self, channel.peer, channel.tag, -count(channel.received), nullptr});
        }
    }
    std::ranges::sort(flows, {}, [](const Flow& flow) { return std::tuple(flow.pair(), flow.tag); });
    return flows;
}

}  // namespace

Messages::Messages(const Job& job) {
    for (const Scope& scope : job.scopes) {
        counted_[&scope] = scope.complete() && std::ranges::none_of(scope.members, [](const Member& member) {
                               return member.view->uncounted;
                           });
    }
    const std::vector<Flow> flows = flows_of(job);
    for (auto first = flows.begin(); first != flows.end();) {
        const auto end =
            std::find_if(first, flows.end(), [&](const Flow& flow) { return flow.pair() != first->pair(); });
        // Once either side has pooled some tags, only the pair's total can be compared.
        const bool pooled = std::any_of(first, end, [](const Flow& flow) { return flow.tag == format::other_tags; });
        std::map<std::int32_t, Total> by_tag;
        for (const Flow& flow : std::span(first, end)) {
            Total& total = by_tag[pooled && flow.tag >= 0 ? format::other_tags : flow.tag];
            total.count += flow.count;
            total.has_receives = total.has_receives || flow.count < 0;
            if (total.sent_by == nullptr) total.sent_by = flow.channel;
        }
        const Member* sender = first->scope->at(first->sender);
        for (const auto& [tag, total] : by_tag) {
            if (total.count <= 0 || sender == nullptr) continue;
            unread_.push_back({first->scope, sender, first->receiver, tag, static_cast<std::uint64_t>(total.count),
                               total.sent_by, total.has_receives});
        }
        first = end;
    }
}

std::span<const Unread> Messages::unread(const Scope& scope, std::int32_t receiver) const {
    const auto found = std::ranges::equal_range(unread_, std::pair(&scope, receiver), {}, [](const Unread& unread) {
        return std::pair(unread.scope, unread.receiver);
    });
    return {found.begin(), found.end()};
}

}  // namespace rollcall::model
