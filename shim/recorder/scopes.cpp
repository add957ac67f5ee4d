// Opens, closes and evicts scopes, and keeps their member lists.
#include "recorder/scopes.h"

#include <algorithm>

namespace rollcall {

using format::MemberRun;
using format::Members;
using format::Scope;

Scopes::Scopes(format::Header& header)
    : header_(header), pool_(header, format::scopes), states_(pool_.capacity()), archive_(header), channels_(header) {}

Scope* Scopes::open(format::ScopeKind kind, std::uint64_t id, const Members& members, const format::Record& origin,
                    std::string_view name) {
    Scope* scope = pool_.take();
    if (scope == nullptr) scope = evict();
    if (scope == nullptr) {
        header_.flags |= format::Header::untracked;
        return nullptr;
    }
    Scope fresh;
    fresh.id = id;
    fresh.number = next_number();
    fresh.kind = kind;
    fresh.flags = (origin.flags & format::Record::by_hdf5) != 0 ? std::uint32_t{Scope::by_hdf5} : 0;
    fresh.created_by = origin.outer != Call::none ? origin.outer : origin.call;
    fresh.created_at = origin.path;
    fresh.created_serial = origin.serial;
    fresh.members = members;
    fresh.name.assign_tail(name);
    *scope = fresh;
    format::publish(scope->check, scope->expected_check());
    return scope;
}

// A run of months can use the numbers up, while MPI_COMM_WORLD and others still hold theirs.
format::ScopeNumber Scopes::next_number() {
    while (true) {
        const auto number = static_cast<format::ScopeNumber>(++opened_);
        if (opened_ <= UINT32_MAX || (number != format::ScopeNumber::none && numbered(number) == nullptr))
            return number;
    }
}

Scope* Scopes::numbered(format::ScopeNumber number) {
    const std::span<Scope> all = pool_.used();
    const auto found = std::ranges::find(all, number, &Scope::number);
    return found != all.end() ? &*found : nullptr;
}

Scope* Scopes::meeting(format::ScopeKind kind, std::uint64_t id, const Members& members, const format::Record& origin) {
    if (const auto found = meetings_.find(id); found != meetings_.end()) return found->second;
    if (meetings_.size() >= pool_.capacity() / 4) {
        header_.flags |= format::Header::untracked;
        return nullptr;
    }
    // A failure is remembered too: a sequence that started late would differ from the other ranks'.
    return meetings_[id] = open(kind, id, members, origin);
}

void Scopes::mark_closed(Scope& scope, const format::Record& by) {
    scope.closed_by = by.call;
    scope.closed_at = by.path;
    scope.closed_serial = by.serial;
    scope.flags |= Scope::closed;
    if ((by.flags & format::Record::by_library) != 0) scope.flags |= Scope::closed_by_library;
    format::publish(scope.check, scope.expected_check());
}

void Scopes::mark_open(Scope& scope) {
    scope.flags &= ~Scope::closed;
    format::publish(scope.check, scope.expected_check());
}

void Scopes::release(Scope& scope) {
    archive_.release(state(scope).predictor);
    if (state(scope).channels.first != nullptr) {
        Scope*& oldest = just_closed_[closes_++ % just_closed_.size()];
        if (oldest != nullptr) channels_.drop(*oldest, state(*oldest).channels);
        oldest = &scope;
    }
    if (scope.digest.count > 0 && first_closed_.size() < pool_.capacity() / 4) {
        first_closed_.push_back(&scope);
    } else {
        closed_.push_back(&scope);
    }
}

Scope* Scopes::evict() {
    Scope* scope = nullptr;
    if (!closed_.empty()) {
        scope = closed_.front();
        closed_.pop_front();
    } else if (!first_closed_.empty()) {
        scope = first_closed_.back();
        first_closed_.pop_back();
    } else {
        return nullptr;
    }
    std::ranges::replace(just_closed_, scope, nullptr);
    channels_.drop(*scope, state(*scope).channels);
    if (scope->members.size > 1) retire(*scope);
    return scope;
}

void Scopes::retire(const Scope& scope) {
    const auto table = format::table<format::Retired>(header_, format::retired);
    std::uint64_t& used = header_.sections[format::retired].used;
    const auto entry = std::ranges::find(table.first(used), scope.members.key, &format::Retired::members_key);
    if (entry == table.end()) {
        header_.flags |= format::Header::retired_lost;
        return;
    }
    if (entry == table.first(used).end()) ++used;
    entry->members_key = scope.members.key;
    ++entry->scopes;
    entry->total += scope.fold();
    entry->loose |= scope.flags & Scope::loose;
    if (scope.digest.count > 0 && (scope.flags & Scope::by_hdf5) == 0) {
        entry->created_by = scope.created_by;
        entry->created_at = scope.created_at;
    }
}

Members Scopes::members(std::span<const std::int32_t> world_ranks, std::int32_t self, std::int32_t second_group) {
    std::vector<MemberRun> runs;
    for (const std::int32_t rank : world_ranks) {
        MemberRun* last = runs.empty() ? nullptr : &runs.back();
        if (last != nullptr && last->count == 1) last->stride = rank - last->first;
        if (last != nullptr && rank == last->first + last->stride * last->count) {
            ++last->count;
        } else {
            runs.push_back({rank, 1, 1});
        }
    }
    return members(runs, self, second_group);
}

Members Scopes::members(std::span<const MemberRun> runs, std::int32_t self, std::int32_t second_group) {
    Members members{.size = 0, .self = self, .second_group = second_group};
    members.key = hash_text({reinterpret_cast<const char*>(runs.data()), runs.size_bytes()}, second_group);
    for (const MemberRun& run : runs) members.size += run.count;

    const auto table = format::table<MemberRun>(header_, format::member_runs);
    std::uint64_t& used = header_.sections[format::member_runs].used;
    auto kept = first_run_by_key_.find(members.key);
    if (kept == first_run_by_key_.end()) {
        if (used + runs.size() > table.size()) return members;
        kept = first_run_by_key_.emplace(members.key, used).first;
        std::ranges::copy(runs, table.subspan(used).begin());
        format::publish(used, used + runs.size());
    }
    members.first_run = kept->second;
    members.runs = static_cast<std::uint32_t>(runs.size());
    return members;
}

}  // namespace rollcall
