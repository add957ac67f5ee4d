// The processes of one job, and the scopes that they share.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "model/paths.h"
#include "model/process.h"

namespace rollcall::model {

inline constexpr Rank most_ranks = 1 << 22;
inline constexpr Rank unknown_rank = -1;

// One rank's side of a scope.
struct Member {
    const Process* process;
    const ScopeView* view;

    [[nodiscard]] Rank rank() const { return process->rank; }
    [[nodiscard]] std::uint64_t count() const { return view->digest.count; }
    // Whether one of its threads is inside the collective at this position.
    [[nodiscard]] bool is_inside(std::uint64_t position) const;
    // It will add nothing to the sequence.
    [[nodiscard]] bool ended() const { return view->closed || process->done_with_mpi(); }
};

// A communicator, file or window, across its ranks.
struct Scope {
    std::vector<Member> members;               // those whose logs have it, by position; never empty
    std::shared_ptr<std::vector<Rank>> ranks;  // of every position

    [[nodiscard]] const ScopeView& any() const { return *members.front().view; }
    [[nodiscard]] std::uint64_t id() const { return any().id; }
    [[nodiscard]] ScopeKind kind() const { return any().kind; }
    [[nodiscard]] std::int32_t size() const { return any().members.size; }
    [[nodiscard]] bool by_hdf5() const { return members.front().view->by_hdf5; }
    [[nodiscard]] bool complete() const { return std::ssize(members) == size(); }
    [[nodiscard]] const Member* at(std::int32_t position) const;
    [[nodiscard]] Rank rank_at(std::int32_t position) const;
    [[nodiscard]] RankSet rank_set() const;
};

// How the run was ended from outside, as far as rollcall knows.
enum class Ending : std::uint8_t { none, aborted, interrupted, lost };

class Job {
  public:
    Job(std::deque<Process> all, std::shared_ptr<Paths> table);
    Job(Job&&) = default;
    Job(const Job&) = delete;

    // Null if that rank has no log.
    [[nodiscard]] const Process* rank(Rank rank) const { return rank >= 0 && rank < size() ? by_rank_[rank] : nullptr; }
    [[nodiscard]] Rank size() const { return static_cast<Rank>(by_rank_.size()); }
    [[nodiscard]] const Scope* scope(std::uint64_t id) const;
    [[nodiscard]] const Scope* scope(const Process& process, format::ScopeNumber number) const;
    [[nodiscard]] const std::optional<Site>& site(PathId path) const { return paths->site(path); }
    [[nodiscard]] std::uint64_t key() const { return processes.front().job_key; }
    [[nodiscard]] std::uint64_t timeout_ms() const { return timeout_ms_; }
    // Several processes were launched, and each takes itself for the only rank.
    [[nodiscard]] bool all_singletons() const { return all_singletons_; }

    std::deque<Process> processes;  // by rank; never empty
    std::vector<Scope> scopes;      // in order of creation
    std::shared_ptr<Paths> paths;
    Ending ending = Ending::none;
    std::vector<std::string> silent_hosts;

  private:
    void assign_ranks();
    void join_scopes();

    std::vector<const Process*> by_rank_;
    std::unordered_map<std::uint64_t, std::size_t> scope_by_id_;
    std::uint64_t timeout_ms_ = 0;
    bool all_singletons_ = false;
};

// Everything in one run's folder.
struct Run {
    std::string folder;
    std::deque<Job> jobs;
    std::vector<std::string> damage;  // what could not be read, and why
    Ending ending = Ending::none;
};

}  // namespace rollcall::model
