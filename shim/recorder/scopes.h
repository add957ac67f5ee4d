// The table of communicators, files and windows, each with its own sequence of collectives.
#pragma once

#include <array>
#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "format/log.h"
#include "recorder/archive.h"
#include "recorder/channels.h"
#include "recorder/pool.h"

namespace rollcall {

class Scopes {
  public:
    explicit Scopes(format::Header& header);

    // `origin` is the call that makes it. Null if the table is full of open scopes.
    format::Scope* open(format::ScopeKind kind, std::uint64_t id, const format::Members& members,
                        const format::Record& origin, std::string_view name = {});
    // The scope with this id, opened on first use and never closed.
    format::Scope* meeting(format::ScopeKind kind, std::uint64_t id, const format::Members& members,
                           const format::Record& origin);
    // A search of the whole table. Null if it is not there.
    format::Scope* numbered(format::ScopeNumber number);
    // Says that this rank will make no more calls on the scope, or that the close failed and it still may.
    static void mark_closed(format::Scope& scope, const format::Record& by);
    static void mark_open(format::Scope& scope);
    // Lets a closed scope's place be reused.
    void release(format::Scope& scope);

    // What a call adds to its scope's sequence. It is the same each time that the call is repeated.
    struct Step {
        std::uint64_t agreement = 0;
        std::uint32_t archive_key = 0;
        Archive::Predictor* predictor = nullptr;  // the scope's, once the step has been taken
    };
    [[nodiscard]] Step step_of(const format::Record& record) const {
        const std::uint64_t agreement = format::agreement(record);
        return {agreement, archive_.key_of(record, agreement)};
    }

    void sequence(format::Scope& scope, const format::Record& record, std::string_view text) {
        Step step = step_of(record);
        sequence(scope, record, step, record, text);
    }
    // `logged` is the same call with its serial and position, which is read only if the archive wants it.
    [[gnu::always_inline]] void sequence(format::Scope& scope, const format::Record& record, Step& step,
                                         const format::Record& logged, std::string_view text) {
        step.predictor = &state(scope).predictor;
        if (sequence_if_expected(scope, record, step)) [[likely]] {
            return;
        }
        advance(scope, record, step);
        // The archive may have stopped looking at arguments since the key was made.
        step.archive_key = archive_.key_of(logged, step.agreement);
        archive_.note(scope, *step.predictor, logged, step.archive_key, text);
    }
    // Takes a step again, unless the archive wants its record. This calls no function.
    [[gnu::always_inline]] static bool sequence_if_expected(format::Scope& scope, const format::Record& record,
                                                            const Step& step) {
        if (!Archive::pass_over(*step.predictor, scope.digest.count + 1, step.archive_key)) return false;
        advance(scope, record, step);
        return true;
    }

    [[gnu::always_inline]] format::Channel& channel(format::Scope& scope, std::int32_t peer, std::int32_t tag) {
        if (format::Channel* known = channels_.find(scope, peer, tag)) [[likely]] {
            return *known;
        }
        return channels_.add(scope, state(scope).channels, peer, tag);
    }

    [[gnu::always_inline]] void note_form(format::Channel& channel, const format::Record& call, bool is_send) {
        channels_.note_form(channel, call, is_send);
    }

    // `world_ranks` lists an intercommunicator's two groups one after the other.
    format::Members members(std::span<const std::int32_t> world_ranks, std::int32_t self,
                            std::int32_t second_group = 0);
    format::Members members(std::span<const format::MemberRun> runs, std::int32_t self, std::int32_t second_group = 0);

  private:
    struct State {
        Archive::Predictor predictor;
        Channels::List channels;
    };

    [[gnu::always_inline]] static void advance(format::Scope& scope, const format::Record& record, const Step& step) {
        scope.last_call = record.call;
        scope.last_path = record.path;
        scope.digest.add(step.agreement);
        format::publish(scope.check, scope.expected_check());
    }
    State& state(const format::Scope& scope) { return states_[pool_.index(scope)]; }
    format::ScopeNumber next_number();
    format::Scope* evict();
    void retire(const format::Scope& scope);

    format::Header& header_;
    Pool<format::Scope> pool_;
    std::vector<State> states_;
    Archive archive_;
    Channels channels_;
    std::uint64_t opened_ = 0;
    // Closed scopes give way oldest first, except that the very first are kept: the first divergence counts.
    std::deque<format::Scope*> closed_;
    std::vector<format::Scope*> first_closed_;
    // These keep their channels, since a peer may still wait for a message that was never sent.
    std::array<format::Scope*, 16> just_closed_{};
    std::size_t closes_ = 0;
    std::unordered_map<std::uint64_t, format::Scope*> meetings_;
    std::unordered_map<std::uint64_t, std::uint32_t> first_run_by_key_;
};

}  // namespace rollcall
