// Finds the world ranks of a communicator or group.
#include "mpi/members.h"

#include <algorithm>
#include <numeric>

#include "mpi/query.h"

namespace rollcall::mpi {
namespace {

class Group {
  public:
    template <class... Arguments>
    explicit Group(RealFunction& make, Arguments... arguments) : made_(make(arguments..., &handle) == 0) {}
    ~Group() {
        if (made_) query::group_free(&handle);
    }
    Group(const Group&) = delete;
    Group& operator=(const Group&) = delete;

    Word handle = 0;

  private:
    bool made_;
};

int ask(RealFunction& function, Word handle) {
    int answer = 0;
    function(handle, &answer);
    return answer;
}

std::vector<std::int32_t> translate_first(int count, Word group, Word to) {
    std::vector<std::int32_t> ranks(count);
    std::vector<std::int32_t> translated(count, Abi::undefined);
    std::iota(ranks.begin(), ranks.end(), 0);
    if (count > 0) query::group_translate_ranks(group, count, ranks.data(), to, translated.data());
    return translated;
}

std::optional<format::Members> members_of(State& state, Word local, Word remote, std::uint64_t origin) {
    if (!state.world_model && state.sessions.empty()) return std::nullopt;
    const Group world = state.world_model
                            ? Group(query::comm_group, state.abi.world)
                            : Group(query::group_from_session_pset, state.sessions.front(), "mpi://WORLD");
    const int local_size = ask(query::group_size, local);
    const int remote_size = remote != 0 ? ask(query::group_size, remote) : 0;
    int self = ask(query::group_rank, local);
    if (self < 0) return std::nullopt;

    // Where a full list would cost seconds, a group is known by the call that made it and its first rank. The groups
    // that one call makes have no rank in common.
    constexpr std::int64_t affordable = 1 << 24;
    const int ranks = state.recorder.header().ranks;
    const bool listed = !state.abi.slow_groups || std::int64_t{local_size + remote_size} * ranks <= affordable;
    if (!listed && origin == 0 && local_size + remote_size != ranks) return std::nullopt;
    std::vector<std::int32_t> first = translate_first(listed ? local_size : 1, local, world.handle);
    std::vector<std::int32_t> second = translate_first(listed ? remote_size : int{remote != 0}, remote, world.handle);
    int second_group = remote != 0 ? local_size : 0;
    if (!second.empty() && second.front() < first.front()) {
        std::swap(first, second);
        second_group = remote_size;
        self += remote_size;
    }
    first.insert(first.end(), second.begin(), second.end());
    if (std::ranges::any_of(first, [](std::int32_t rank) { return rank < 0; })) return std::nullopt;
    if (!listed) {
        const int size = local_size + remote_size;
        return format::Members{.key = mix(mix(first.front(), first.back()), mix(size, origin)),
                               .size = size,
                               .self = self,
                               .second_group = second_group};
    }
    return state.recorder.hold()->scopes.members(first, self, second_group);
}

}  // namespace

std::vector<std::int32_t> translate_group(Word group, Word to) {
    return translate_first(ask(query::group_size, group), group, to);
}

std::optional<format::Members> members_of_group(State& state, Word group) { return members_of(state, group, 0, 0); }

std::optional<format::Members> members_of_communicator(State& state, Word communicator, std::uint64_t origin) {
    if (communicator == 0 || communicator == state.abi.comm_null) return std::nullopt;
    if (origin == 0) {
        const Held held = state.recorder.hold();
        if (const format::Scope* scope = state.scope_of(held, communicator)) return scope->members;
    }
    const Group local(query::comm_group, communicator);
    if (ask(query::comm_test_inter, communicator) == 0) return members_of(state, local.handle, 0, origin);
    const Group remote(query::comm_remote_group, communicator);
    return members_of(state, local.handle, remote.handle, origin);
}

}  // namespace rollcall::mpi
