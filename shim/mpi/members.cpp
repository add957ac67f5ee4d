// Finds the world ranks of a communicator or group.
#include <algorithm>
#include <numeric>

#include "mpi/query.h"
#include "mpi/state.h"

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

std::optional<format::Members> members_of(State& state, Word local, Word remote) {
    if (!state.world_model && state.sessions.empty()) return std::nullopt;
    const Group world = state.world_model
                            ? Group(query::comm_group, state.abi.world)
                            : Group(query::group_from_session_pset, state.sessions.front(), "mpi://WORLD");
    const int local_size = ask(query::group_size, local);
    const int remote_size = remote != 0 ? ask(query::group_size, remote) : 0;
    int self = ask(query::group_rank, local);
    if (self < 0) return std::nullopt;

    // Where a full list would cost seconds, each group is told from its siblings by its first rank and its size.
    constexpr std::int64_t affordable = 1 << 24;
    const bool listed = !state.abi.slow_groups ||
                        std::int64_t{local_size + remote_size} * state.process.recorder.header.ranks <= affordable;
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
        return format::Members{.key = mix(mix(first.front(), first.back()), size),
                               .size = size,
                               .self = self,
                               .second_group = second_group};
    }
    const auto held = state.process.recorder.hold();
    return state.process.recorder.scopes.members(first, self, second_group);
}

}  // namespace

std::vector<std::int32_t> translate_group(Word group, Word to) {
    return translate_first(ask(query::group_size, group), group, to);
}

std::optional<format::Members> members_of_group(State& state, Word group) { return members_of(state, group, 0); }

std::optional<format::Members> members_of_communicator(State& state, Word communicator) {
    if (communicator == 0 || communicator == state.abi.comm_null) return std::nullopt;
    {
        const auto held = state.process.recorder.hold();
        if (const format::Scope* scope = state.scope_of(communicator)) return scope->members;
    }
    const Group local(query::comm_group, communicator);
    if (ask(query::comm_test_inter, communicator) == 0) return members_of(state, local.handle, 0);
    const Group remote(query::comm_remote_group, communicator);
    return members_of(state, local.handle, remote.handle);
}

}  // namespace rollcall::mpi
