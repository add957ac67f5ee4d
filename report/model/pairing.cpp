// Counts each stream's sends against its receives.
#include "model/pairing.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <set>

namespace rollcall::model {
namespace {

bool is_persistent(Call call) { return info(call).has(Arg::new_persistent_request); }
bool has_destination(const Entry& call) { return info(call.call).has(Arg::destination) && call.peer >= 0; }

// A receive of the ring that has taken its message, or will.
bool is_posted(const Entry& call) {
    if (call.source == format::no_peer || call.shape() == Shape::probe || is_persistent(call.call)) return false;
    return !is_poll(call.call) || call.result == Result::succeeded;
}

// The messages that one receiver has yet to take on one scope, as its opening goes on.
class Inbox {
  public:
    Inbox(Pairing& pairing, const Scope& scope, std::int32_t self) : pairing_(pairing), scope_(scope), self_(self) {}

    // The sender and the send, or nulls.
    std::pair<const Member*, const Entry*> deliver(const Entry& receive) {
        const std::optional<Key> key = key_of(receive);
        const auto may_have_taken = [&](const Entry* earlier) { return accepts(*earlier, key->first, key->second); };
        const bool is_sure = key && std::ranges::none_of(doubtful_, may_have_taken);
        const bool takes = receive.shape() != Shape::probe;
        if (takes && (!is_sure || receive.result == Result::failed)) doubt(receive);
        if (!is_sure) return {};
        std::deque<const Entry*>& queue = from(key->first)[key->second];
        if (queue.empty()) return {};
        const Entry* send = queue.front();
        if (takes) queue.pop_front();
        return {scope_.at(key->first), send};
    }

  private:
    using Key = std::pair<std::int32_t, std::int32_t>;  // source and tag
    using ByTag = std::map<std::int32_t, std::deque<const Entry*>>;

    // It is not known whether it took a message, or which.
    void doubt(const Entry& receive) {
        const auto is_alike = [&](const Entry* other) {
            return other->source == receive.source && other->receive_tag == receive.receive_tag;
        };
        if (std::ranges::none_of(doubtful_, is_alike)) doubtful_.push_back(&receive);
    }

    ByTag& from(std::int32_t source) {
        const auto [found, is_new] = waiting_.try_emplace(source);
        const Member* sender = is_new ? scope_.at(source) : nullptr;
        if (sender == nullptr || (sender->view->uncounted && sender->process->opening_over)) return found->second;
        for (const Entry* send : pairing_.sends(*sender, self_)) found->second[send->tag].push_back(send);
        return found->second;
    }

    std::optional<Key> key_of(const Entry& receive) {
        if (receive.found_source >= 0) return Key(receive.found_source, receive.found_tag);
        if (receive.found_source == format::cancelled_peer) return std::nullopt;
        if (receive.source >= 0 && receive.receive_tag >= 0) return Key(receive.source, receive.receive_tag);
        return only_choice(receive);
    }

    // For a wildcard that never returned with a status.
    std::optional<Key> only_choice(const Entry& receive) {
        constexpr std::int32_t most_senders = 128;
        if (!scope_.complete() || (receive.source == format::any_peer && scope_.size() > most_senders))
            return std::nullopt;
        std::optional<Key> choice;
        for (const Member& sender : scope_.members) {
            const std::int32_t source = sender.view->members.self;
            if (receive.source != source && receive.source != format::any_peer) continue;
            if (sender.process->opening_over || !pairing_.is_ordered(*sender.process)) return std::nullopt;
            const Entry* first = nullptr;
            for (const auto& [tag, queue] : from(source)) {
                if (queue.empty() || !tags_match(receive.receive_tag, tag)) continue;
                if (first == nullptr || queue.front() < first) first = queue.front();
            }
            if (first != nullptr && choice) return std::nullopt;
            if (first != nullptr) choice = Key(source, first->tag);
        }
        return choice;
    }

    Pairing& pairing_;
    const Scope& scope_;
    std::int32_t self_;
    std::map<std::int32_t, ByTag> waiting_;
    std::vector<const Entry*> doubtful_;
};

// One sender's messages to one receiver, as both ranks' tables count them.
struct StreamCounts {
    StreamCounts(const Member& sender, const Member& receiver) {
        const std::int32_t from = sender.view->members.self;
        const auto is_in = [&](const auto& row, std::int32_t source) {
            return row.scope == receiver.view->number && (source == from || source == format::any_peer);
        };
        const auto is_out = [&](const auto& row) {
            return row.scope == sender.view->number && row.peer == receiver.view->members.self;
        };
        for (const Channel& channel : sender.process->channels) {
            if (is_out(channel)) add(channel, channel.sent);
        }
        for (const Channel& channel : receiver.process->channels) {
            if (is_in(channel, channel.peer)) add(channel, -channel.received);
        }
        for (const Handle& request : receiver.process->handles) {
            if (request.kind == HandleKind::request && request.active && is_in(request, request.source))
                --ahead[request.receive_tag];
        }
        for (const Activity& activity : receiver.process->activities) {
            for (const Entry& call : activity.calls) {
                if (is_posted(call) && is_in(call, call.source)) --ahead[call.receive_tag];
            }
        }
        for (const Form& form : sender.process->forms) {
            if (form.is_send && form.is_persistent && is_out(form)) unordered.insert(form.tag);
        }
        for (const Form& form : receiver.process->forms) {
            if (form.is_send || !is_in(form, form.peer)) continue;
            if (form.is_persistent || form.peer == format::any_peer) unordered.insert(form.tag);
            (form.tag == format::any_tag ? takes_any_tag : names_tags) = true;
        }
    }

    void add(const Channel& channel, std::uint64_t count) {
        if (channel.tag < format::other_tags) return;
        ahead[channel.tag] += count;
        is_pooled = is_pooled || channel.tag == format::other_tags;
        if (channel.forms_left) unordered.insert(channel.tag);
    }

    // How many more were sent than receives were posted, modulo 2^64. Nothing if the ring does not show their order.
    [[nodiscard]] std::optional<std::int64_t> lead(std::int32_t tag) const {
        const auto is_hit = [&](std::int32_t other) { return tag < 0 || other < 0 || other == tag; };
        if (std::ranges::any_of(unordered, is_hit) || (takes_any_tag && names_tags)) return std::nullopt;
        std::uint64_t total = 0;
        for (const auto& [other, count] : ahead) total += tag < 0 || is_pooled || other == tag ? count : 0;
        if (is_pooled && tag >= 0 && total != 0) return std::nullopt;
        return static_cast<std::int64_t>(total);
    }

    std::map<std::int32_t, std::uint64_t> ahead;  // by tag
    std::set<std::int32_t> unordered;             // tags of persistent requests, and of receives from any rank
    bool is_pooled = false;
    bool takes_any_tag = false;
    bool names_tags = false;
};

}  // namespace

bool is_at_rest(const Process& process) {
    return process.done_with_mpi() || process.stalled_ms() > 0 || process.quiet_ms() > 0;
}

const Pairing::Index& Pairing::index_of(const Process& process) {
    const auto [found, is_new] = indexes_.try_emplace(&process);
    if (!is_new || process.threads_left || !process.history().intact) return found->second;
    const bool counts_back = stretch_ == Stretch::latest;
    if (counts_back && !is_at_rest(process) && !(killed_ == Killed::trusted && process.dead())) return found->second;

    Index index{.is_ordered = true};
    std::set<Streams::key_type> broken;
    const Entry* first = nullptr;
    const std::vector<Entry>& calls = calls_in(process, stretch_);
    for (const Entry& call : calls) {
        if (is_above_mpi(call.call)) continue;
        if (first == nullptr) first = &call;
        // A log from before there were forms does not say where persistent messages went.
        const bool starts_unknown = call.shape() == Shape::start && process.forms.empty();
        if (call.thread != first->thread || starts_unknown) return found->second;
        if (!has_destination(call) || (counts_back && is_persistent(call.call))) continue;
        const Streams::key_type stream(call.scope, call.peer);
        const bool is_sure = call.result == Result::succeeded || (call.result == Result::not_returned && counts_back) ||
                             &call == &calls.back();
        if (!is_sure || call.found_source == format::cancelled_peer) broken.insert(stream);
        if (!broken.contains(stream)) index.sends[stream].push_back(&call);
    }
    return found->second = std::move(index);
}

std::span<const Entry* const> Pairing::sends(const Member& sender, std::int32_t to) {
    const Streams& streams = index_of(*sender.process).sends;
    const auto found = streams.find({sender.view->number, to});
    return found != streams.end() ? found->second : std::span<const Entry* const>();
}

std::vector<Paired> Pairing::of(const Process& receiver) {
    if (!is_ordered(receiver)) return {};
    return stretch_ == Stretch::opening ? from_start(receiver) : from_end(receiver);
}

std::vector<Paired> Pairing::from_start(const Process& receiver) {
    std::vector<Paired> pairs;
    std::map<const Scope*, Inbox> inboxes;
    for (const Entry& call : receiver.history().opening) {
        const Scope* scope = call.source != format::no_peer ? job_.scope(receiver, call.scope) : nullptr;
        if (scope == nullptr || scope->by_hdf5()) continue;
        // A request may have been cancelled since.
        const ScopeView& view = *receiver.scope(call.scope);
        if (view.uncounted && receiver.opening_over) continue;
        Inbox& inbox = inboxes.try_emplace(scope, *this, *scope, view.members.self).first->second;
        const auto [sender, send] = inbox.deliver(call);
        if (send != nullptr) pairs.push_back({scope, sender->process, send, &receiver, &call});
    }
    return pairs;
}

std::vector<Paired> Pairing::from_end(const Process& receiver, const Process* only_sender) {
    Streams receives;
    for (const Entry& call : receiver.history().ring) {
        if (is_posted(call) && call.source >= 0) receives[{call.scope, call.source}].push_back(&call);
    }
    std::vector<Paired> pairs;
    for (const auto& [stream, calls] : receives) {
        const ScopeView* view = receiver.scope(stream.first);
        const Scope* scope = job_.scope(receiver, stream.first);
        if (only_sender != nullptr && (scope == nullptr || scope->rank_at(stream.second) != only_sender->rank))
            continue;
        if (view != nullptr && !view->by_hdf5 && !view->uncounted)
            pair_from_end({&receiver, view}, stream.second, calls, pairs);
    }
    std::ranges::sort(pairs, {}, &Paired::receive);
    return pairs;
}

void Pairing::pair_from_end(const Member& receiver, std::int32_t source, const std::vector<const Entry*>& receives,
                            std::vector<Paired>& pairs) {
    const Scope* scope = job_.scope(receiver.view->id);
    const Member* sender = scope != nullptr ? scope->at(source) : nullptr;
    if (sender == nullptr || sender->view->uncounted) return;
    const auto any_tags = std::ranges::count(receives, format::any_tag, &Entry::receive_tag);
    if (any_tags != 0 && any_tags != std::ssize(receives)) return;

    struct Ends {
        std::vector<const Entry*> sends;
        std::vector<const Entry*> receives;
    };
    std::map<std::int32_t, Ends> by_tag;
    for (const Entry* receive : receives) by_tag[receive->receive_tag].receives.push_back(receive);
    for (const Entry* send : sends(*sender, receiver.view->members.self))
        by_tag[any_tags != 0 ? format::any_tag : send->tag].sends.push_back(send);
    const StreamCounts counts(*sender, receiver);
    for (const auto& [tag, ends] : by_tag) {
        const std::optional<std::int64_t> lead = counts.lead(tag);
        if (!lead || *lead >= std::ssize(ends.sends) || *lead <= -std::ssize(ends.receives)) continue;
        const std::int64_t shift = std::ssize(ends.sends) - *lead - std::ssize(ends.receives);
        for (std::int64_t at = std::max<std::int64_t>(-shift, 0);
             at < std::ssize(ends.receives) && at + shift < std::ssize(ends.sends); ++at)
            pairs.push_back({scope, sender->process, ends.sends[at + shift], receiver.process, ends.receives[at]});
    }
}

}  // namespace rollcall::model
