// The table of communicators, files and windows, each with its own sequence of collectives.
#pragma once

#include <array>
#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "format/log.h"
#include "recorder/channels.h"
#include "recorder/history.h"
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
    // Says that this rank will make no more calls on the scope, or that the close failed and it still may.
    static void mark_closed(format::Scope& scope, const format::Record& by);
    static void mark_open(format::Scope& scope);
    // Lets a closed scope's place be reused.
    void release(format::Scope& scope);

    // Gives the record the scope's next position.
    void sequence(format::Scope& scope, format::Record& record, std::string_view text) {
        const Step step = step_of(scope, record);
        record.position = scope.digest.count + 1;
        add(step, record);
        archive_.note(scope, *step.predictor, record, step.key, text);
    }

    // What a record adds to its scope's sequence.
    struct Step {
        format::Scope* scope = nullptr;
        Archive::Predictor* predictor = nullptr;
        std::uint64_t agreement = 0;
        std::uint32_t key = 0;
    };
    Step step_of(format::Scope& scope, const format::Record& record) {
        const std::uint64_t agreement = format::agreement(record);
        return {&scope, &state(scope).predictor, agreement, archive_.key_of(record, agreement)};
    }
    // Takes a step again, and returns its position. 0 if the archive has to see it: `sequence` is then needed.
    static std::uint64_t repeat(const Step& step, const format::Record& record) {
        const std::uint64_t position = step.scope->digest.count + 1;
        if (!Archive::pass_over(*step.predictor, position, step.key)) [[unlikely]] {
            return 0;
        }
        add(step, record);
        return position;
    }

    format::Channel& channel(format::Scope& scope, std::int32_t peer, std::int32_t tag) {
        return channels_.find(scope, state(scope).channels, peer, tag);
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

    static void add(const Step& step, const format::Record& record) {
        format::Scope& scope = *step.scope;
        scope.last_call = record.call;
        scope.last_site = record.site;
        scope.digest.add(step.agreement);
        format::publish(scope.check, scope.expected_check());
    }
    State& state(const format::Scope& scope) { return states_[pool_.index(scope)]; }
    format::Scope* evict();
    void retire(const format::Scope& scope);

    format::Header& header_;
    Pool<format::Scope> pool_;
    std::vector<State> states_;
    Archive archive_;
    Channels channels_;
    std::uint32_t opened_ = 0;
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
