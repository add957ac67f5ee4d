// The rows under a finding, each of which says what a rank did. `Groups` fills in the ranks.
#pragma once

#include "model/words.h"
#include "wording/groups.h"
#include "wording/whereabouts.h"

namespace rollcall::wording::row {

// Only the call and its line.
Group plain(const Job& job, Call call, PathId path);
Group no_log();
Group silent(const RankSet& ranks);

// Mismatches. A variant numbers the ranks whose calls are alike, where nothing else shows how they differ.
Group took_part(const Job& job, const Entry& entry, const std::vector<Argument>& shown,
                std::optional<std::size_t> variant);
Group lost_call(std::size_t variant);
Group stayed_away(const Job& job, const Member& member);
Group independent_transfer(const Job& job, const Entry& collective);
Group own_signature(const Job& job, const Incident& incident);
Group share(const Job& job, const Entry& entry, bool is_root);
Group no_longer_logged(const RankSet& ranks);
Group retired(const Job& job, const Retired& retired, std::size_t variant);

// Waits.
Group made_request(const Job& job, const Need& need);
Group sent_unread(const Job& job, const Unread& unread);
Group sent_in_between(const Job& job, const Unread& unread, const Entry& send);
Group last_sent(const Job& job, const Channel& channel, Rank receiver);
Group holds_lock(const Job& job, const Process& holder, const Handle& lock);
Group stalled(const Job& job, const Waits& waits, const Process& process, const Entry* last_call);
Group passing_through(const Job& job, const Entry& call);
Group awaited_without_log();
Group would_wait(const Job& job, const Entry& call, Rank other);
Group slow_read(const Job& job, const Incident& incident, std::string_view object, std::string_view file);

// Slow ranks. A share is of the job's length.
Group found_working(const RankSet& ranks, const Site& site, std::size_t looks, std::size_t of);
Group arrives_late(const Job& job, const RankSet& ranks, Call call, PathId path);
Group spent_time(const Job& job, const RankSet& ranks, const TimeSpent& time, double share);

// Tests.
Group left_test(const Job& job, bool skipped, const std::string& message, PathId origin);
Group in_test(const Job& job, const Process& process);
// Adds the test that the process is in, if any.
Group with_test(Group group, const Process& process);

// Causes.
Group left_behind(const Job& job, const Waits& waits, const Process& process);
Group singleton(const Job& job, const Process& process);
Group refused(const Job& job, const Incident& incident, const std::string& file);
Group held_file_lock(const Job& job, const ScopeView* opening);
Group filtered_write(const Job& job, const Incident& incident);
Group refused_by_netcdf(const Job& job, const Incident& incident, std::string_view subject, std::string_view message);
Group failed_close(const Job& job, const Incident& incident);
Group opened(const Job& job, const std::string& what, PathId path);
Group raised(const Job& job, const Incident& incident);
Group exited_here(const Job& job, const Incident& incident);
Group left_generator(const Job& job, const Incident& incident);
Group closed_implicitly(const Job& job, const ScopeView& file, bool at_shutdown);
Group started_close(const Job& job, const Incident& incident, bool at_shutdown);
Group failed(const Job& job, const Incident& incident);
Group aborted(const Job& job, const Incident& incident);
Group ended(const Job& job, const Process& process, bool with_host);
Group last_call(const Job& job, const Entry& entry);
Group call_before_last(const Job& job, const Entry& entry);

// Hazards.
Group used_after_finalize(const Job& job, Call call, const std::string& file, PathId path);
Group left_open(const Job& job, Call call, const std::string& file, PathId path);
Group on_window(const Job& job, Call call, const ScopeView* window, PathId path);
Group pending_request(const Job& job, const Scope* scope, const Handle& request);
Group never_freed(const Job& job, const ScopeView& window);
Group never_closed(const Job& job, const ScopeView& file);
Group used_in_child(const Job& job, const Incident& incident, const std::string& file);
Group leaked(const Job& job, Call call, PathId path, std::uint64_t count);

}  // namespace rollcall::wording::row
