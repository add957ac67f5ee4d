// Works out what each kind of call is waiting for. Whatever the logs leave in doubt makes the wait open.
#include <algorithm>

#include "model/waits.h"

namespace rollcall::model {
namespace {

using Strength = Need::Strength;
using What = Need::What;

constexpr std::uint64_t until_closed = UINT64_MAX;
constexpr std::uint64_t anyone = UINT64_MAX - 1;

bool has_started(const Member& member, std::uint64_t position, std::uint64_t starts) {
    const auto& handles = member.process->handles;
    const auto request = std::ranges::find_if(handles, [&](const Handle& handle) {
        return handle.scope == member.view->number && handle.position == position;
    });
    return request == handles.end() || request->starts >= starts;
}

bool has_posted_receive(const Member& receiver, std::int32_t sender, std::int32_t tag) {
    const auto takes = [&](format::ScopeNumber scope, std::int32_t source, std::int32_t wanted) {
        return scope == receiver.view->number && (source == sender || source == format::any_peer) &&
               tags_match(wanted, tag);
    };
    return std::ranges::any_of(receiver.process->handles,
                               [&](const Handle& handle) {
                                   return handle.active && takes(handle.scope, handle.source, handle.receive_tag);
                               }) ||
           std::ranges::any_of(receiver.process->activities, [&](const Activity& activity) {
               const Entry& call = activity.innermost();
               return !is_hdf5(call.call) && info(call.call).has(Arg::source) &&
                      takes(call.scope, call.source, call.receive_tag);
           });
}

}  // namespace

bool needs_every_rank(Call call) {
    constexpr std::array all{
        Call::Barrier, Call::Allreduce, Call::Allgather, Call::Alltoall, Call::Reduce_scatter_block, Call::Comm_split};
    return std::ranges::find(all, blocking_form(call)) != all.end();
}

const Providers* NeedFinder::make(std::vector<Rank> ranks) {
    Providers& providers = providers_.emplace_back();
    std::ranges::sort(ranks);
    ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
    for (const Rank rank : ranks) {
        if (rank != unknown_rank) providers.set.add(rank);
    }
    providers.ranks = std::move(ranks);
    return &providers;
}

template <class Make>
const Providers* NeedFinder::shared(const Scope& scope, std::uint64_t key, std::uint64_t second_key, Make make_ranks) {
    const Providers*& providers = shared_[{&scope, key, second_key}];
    if (providers == nullptr) providers = make(make_ranks());
    return providers;
}

void NeedFinder::find(Wait& wait) {
    const Entry& entry = wait.activity->innermost();
    const CallInfo& call = info(entry.call);
    Need need{What::collective, Strength::perhaps, nullptr,    job_.scope(*wait.process, entry.scope),
              entry.call,       entry.path,        entry.peer, entry.tag};
    const Shape shape = call.shape;
    if (awaits_requests(shape)) {
        wait.any_of = shape == Shape::wait_any || shape == Shape::test_some;
        wait.open = wait.activity->unknown_requests > 0;
        return add_requests(wait);
    }
    // Where MPI is seen, an HDF5 or netCDF call with no MPI call inside it is at work, not waiting.
    wait.open =
        need.scope == nullptr || makes_request(entry.call) || (is_above_mpi(entry.call) && wait.process->sees_mpi);
    if (wait.open) return;
    if (entry.position != 0) {
        wait.open = shape == Shape::bridge;
        add_collective(wait, need, entry.position, 0);
    } else if (closes_together(shape)) {
        need.what = What::close;
        add_collective(wait, need, until_closed, 0);
    } else if (awaits_epoch(shape)) {
        add_requests(wait);
    } else if (awaits_lock(shape)) {
        add_lock(wait, need);
    } else if (shape == Shape::message || shape == Shape::probe) {
        if (call.has(Arg::destination)) add_send(wait, need);
        need.peer = entry.source;
        need.tag = entry.receive_tag;
        if (call.has(Arg::source)) add_receive(wait, need, 1);
    }
}

void NeedFinder::add_requests(Wait& wait) {
    std::map<std::tuple<const Scope*, std::int32_t, std::int32_t>, std::uint64_t> wanted;
    for (const Handle& request : wait.activity->awaited) {
        if (!request.active) continue;
        Need need{What::collective, Strength::perhaps, nullptr, job_.scope(*wait.process, request.scope),
                  request.call,     request.path};
        const Shape shape = info(request.call).shape;
        if (need.scope == nullptr || shape == Shape::local || request.cancelled) {
            wait.open = true;
            continue;
        }
        const std::size_t needs_before = wait.needs.size();
        if (request.position != 0) add_collective(wait, need, request.position, request.starts);
        need.peer = request.destination;
        need.tag = request.send_tag;
        if (shape != Shape::buffered) add_send(wait, need);
        need.peer = request.source;
        need.tag = request.receive_tag;
        add_receive(wait, need, wait.any_of ? 1 : ++wanted[{need.scope, need.peer, need.tag}]);
        // A request that needs nothing ends a wait for any.
        if (wait.any_of && wait.needs.size() == needs_before) wait.open = true;
    }
}

void NeedFinder::add_collective(Wait& wait, Need need, std::uint64_t position, std::uint64_t starts) {
    const Scope& scope = *need.scope;
    need.from = shared(scope, position, starts, [&] {
        std::vector<Rank> absent;
        for (std::int32_t at = 0; at < std::ssize(*scope.ranks); ++at) {
            if (const Member* member = scope.at(at)) {
                const bool entered =
                    position == until_closed
                        ? member->view->closed
                        : member->count() >= position && (starts == 0 || has_started(*member, position, starts));
                if (!entered) absent.push_back(member->rank());
            } else {
                const Process* process = job_.rank(scope.rank_at(at));
                absent.push_back(process != nullptr && process->lost_scopes() ? unknown_rank : scope.rank_at(at));
            }
        }
        return absent;
    });
    if (need.from->ranks.empty()) {
        wait.open = true;
        return;
    }
    const Members& members = wait.process->view_of(scope.id()).members;
    const Call blocking = blocking_form(need.call);
    const bool root_collects = (blocking == Call::Reduce || blocking == Call::Gather) && need.peer == members.self;
    if (members.second_group == 0 && (needs_every_rank(need.call) || root_collects)) need.strength = Strength::every;
    const Rank root = scope.rank_at(need.peer);
    if ((blocking == Call::Bcast || blocking == Call::Scatter) && need.from->set.contains(root)) {
        need.strength = Strength::every;
        need.from = shared(scope, anyone, 2 + std::uint64_t(root), [&] { return std::vector{root}; });
    }
    wait.needs.push_back(need);
}

void NeedFinder::add_send(Wait& wait, Need need) {
    if (need.peer < 0) return;
    const Scope& scope = *need.scope;
    const ScopeView& own = wait.process->view_of(scope.id());
    const Member* receiver = scope.at(need.peer);
    need.what = What::receive;
    need.from = make({scope.rank_at(need.peer)});
    const auto ours = [&](const Unread& unread) {
        return unread.sender->view == &own && tags_match(need.tag, unread.tag);
    };
    if (receiver == nullptr || receiver->view->uncounted || own.uncounted) {
        wait.open = true;
    } else if (std::ranges::none_of(messages_.unread(scope, need.peer), ours) ||
               has_posted_receive(*receiver, own.members.self, need.tag)) {
        need.strength = Strength::met;
    } else if (need.call == Call::Ssend || need.call == Call::Issend || need.call == Call::Ssend_init) {
        // Pooled counts cannot say that it is this message which lies unread.
        const auto exactly = [&](const Unread& unread) {
            return unread.sender->view == &own && unread.tag == need.tag;
        };
        if (wait.activity->innermost().call == Call::Ssend &&
            std::ranges::any_of(messages_.unread(scope, need.peer), exactly)) {
            need.strength = Strength::one;
        }
    }
    wait.needs.push_back(need);
}

void NeedFinder::add_receive(Wait& wait, Need need, std::uint64_t wanted) {
    if (need.peer == format::no_peer) return;
    const Scope& scope = *need.scope;
    const ScopeView& own = wait.process->view_of(scope.id());
    const Member* sender = scope.at(need.peer);
    need.what = What::message;
    bool counted = sender != nullptr && !sender->view->uncounted && !own.uncounted;
    if (need.peer == format::any_peer) {
        counted = messages_.all_counted(scope);
        const auto second =
            static_cast<std::size_t>(std::clamp<std::int64_t>(own.members.second_group, 0, std::ssize(*scope.ranks)));
        const bool in_first = own.members.self < own.members.second_group;
        need.from = shared(scope, anyone, in_first ? 1 : 0, [&] {
            const std::span<const Rank> all = *scope.ranks;
            const auto senders = second == 0 ? all : in_first ? all.subspan(second) : all.first(second);
            return senders.empty() ? std::vector{unknown_rank} : std::vector(senders.begin(), senders.end());
        });
    } else {
        need.from = make({scope.rank_at(need.peer)});
    }
    std::uint64_t available = 0;
    for (const Unread& unread : messages_.unread(scope, own.members.self)) {
        if ((need.peer == format::any_peer || unread.sender == sender) && tags_match(need.tag, unread.tag))
            available += unread.count;
    }
    need.strength = !counted ? Strength::perhaps : available >= wanted ? Strength::met : Strength::one;
    wait.open = wait.open || !counted;
    wait.needs.push_back(need);
}

// MPI may take a lock as late as the unlock, and may need the target to be inside MPI to grant it.
void NeedFinder::add_lock(Wait& wait, Need need) {
    const Scope& scope = *need.scope;
    const auto [found, added] = locks_.try_emplace(&scope);
    auto& locks = found->second;
    for (const Member& member : added ? std::span(scope.members) : std::span<const Member>()) {
        for (const Handle& lock : member.process->handles) {
            if (lock.kind != HandleKind::lock || lock.scope != member.view->number) continue;
            if (lock.active && lock.lock_mode != format::lock_unchecked)
                locks.emplace(lock.destination, std::pair(member.rank(), &lock));
        }
    }
    need.what = What::lock;
    const format::ScopeNumber own = wait.process->view_of(scope.id()).number;
    for (const Handle& mine : wait.process->handles) {
        if (mine.kind != HandleKind::lock || mine.scope != own || mine.lock_mode == format::lock_unchecked) continue;
        if (need.peer != format::any_peer && mine.destination != need.peer && mine.destination != format::any_peer)
            continue;
        std::vector<Rank> holders;
        std::vector<Rank> targets;
        const auto consider = [&](auto range) {
            for (auto lock = range.first; lock != range.second; ++lock) {
                const auto [holder, handle] = lock->second;
                const bool conflict =
                    handle->lock_mode == format::lock_exclusive || mine.lock_mode == format::lock_exclusive;
                if (holder == wait.process->rank || !conflict) continue;
                holders.push_back(holder);
                targets.push_back(scope.rank_at(std::max(mine.destination, handle->destination)));
            }
        };
        consider(mine.destination == format::any_peer ? std::pair(locks.begin(), locks.end())
                                                      : locks.equal_range(mine.destination));
        if (mine.destination != format::any_peer) consider(locks.equal_range(format::any_peer));
        if (holders.empty()) {
            wait.open = true;
            continue;
        }
        Need from_holders = need;
        from_holders.peer = mine.destination;
        from_holders.from = make(std::move(holders));
        wait.needs.push_back(from_holders);
        from_holders.strength = Strength::met;
        from_holders.from = make(std::move(targets));
        wait.needs.push_back(from_holders);
    }
}

}  // namespace rollcall::model
