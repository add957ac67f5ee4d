// On each scope, every rank makes the same collectives, in the same order, with the same arguments.
#include <algorithm>
#include <set>

#include "model/matcher.h"
#include "rules/advice.h"
#include "rules/groups.h"
#include "rules/hdf5_context.h"
#include "rules/waiting.h"

namespace rollcall::rules {
namespace {

using Type = Divergence::Type;

// In a larger scope one rank's line stands for its party's, so that few histories are read.
constexpr std::int32_t most_read_one_by_one = 128;

// What some ranks did at the position in question.
struct Witness {
    std::vector<Rank> ranks;
    Member member;
    Step step;
    std::size_t party;
};

class Mismatch {
  public:
    Mismatch(const Evidence& evidence, const Scope& scope, Divergence divergence)
        : job_(evidence.job),
          scope_(scope),
          divergence_(std::move(divergence)),
          extra_(line_up(divergence_, *job_.paths)),
          position_(extra_ ? extra_->position : divergence_.position),
          where_(scope_name(job_, scope)) {
        call_witnesses();
    }

    Finding finding() {
        if (divergence_.type == Type::lost || std::ranges::none_of(witnesses_, made_call)) {
            describe_lost();
        } else if (extra_ && extra_->reordered) {
            describe_order();
        } else if (extra_ || divergence_.type == Type::missing) {
            describe_extra();
        } else if (divergence_.type == Type::arguments) {
            describe_arguments();
        } else {
            describe_calls();
        }
        add_groups();
        finding_.place = Place{scope_.id(), divergence_.position};
        finding_.involved = scope_.rank_set();
        const bool stuck = stuck_at(scope_, divergence_.position, finding_.effect == Effect::derails);
        if (stuck) finding_.effect = Effect::derails;
        finding_.hopeless = stuck;
        if (finding_.effect == Effect::none && differing_ == std::set<std::string>{"value"})
            finding_.effect = Effect::spoils_value;
        if (blamed_entry_ != nullptr) note_independent_transfers(job_, scope_, position_, *blamed_entry_, finding_);
        if (scope_.by_hdf5()) note_skipped_call(job_, scope_, position_, finding_);
        specialize_for_hdf5(stuck);
        return finding_;
    }

  private:
    static bool made_call(const Witness& witness) { return static_cast<bool>(witness.step); }

    void call_witnesses() {
        for (std::size_t index = 0; index < divergence_.parties.size(); ++index) {
            const Party& party = divergence_.parties[index];
            const Step shared = party.sequence.at(position_);
            const std::size_t first = witnesses_.size();
            for (const Member& member : party.members) {
                const Step own =
                    shared && scope_.size() <= most_read_one_by_one ? Sequence(member).at(position_) : Step{};
                if (own || !shared) {
                    witnesses_.push_back({{member.rank()}, member, own, index});
                } else if (witnesses_.size() > first && witnesses_.back().step.entry == shared.entry) {
                    witnesses_.back().ranks.push_back(member.rank());
                } else {
                    witnesses_.push_back({{member.rank()}, party.sequence.member, shared, index});
                }
            }
        }
    }

    template <class Select>
    RankSet ranks_where(Select select) const {
        std::vector<Rank> ranks;
        for (const Witness& witness : witnesses_) {
            if (select(witness)) ranks.insert(ranks.end(), witness.ranks.begin(), witness.ranks.end());
        }
        std::ranges::sort(ranks);
        RankSet set;
        for (const Rank rank : ranks) set.add(rank);
        return set;
    }

    [[nodiscard]] Entry entry_of(const Witness& witness) const {
        return with_later_path(*witness.step.entry, witness.member, position_);
    }
    [[nodiscard]] std::vector<Argument> arguments_of(const Witness& witness) const {
        return witness.step.exact ? arguments(job_, *witness.member.process, entry_of(witness))
                                  : std::vector<Argument>();
    }
    [[nodiscard]] std::string call_on_subject(const Witness& witness) const {
        const std::string what = witness.step.exact ? subject(entry_of(witness)) : "";
        return call_name(*witness.step.entry) + (what.empty() ? "" : " on " + what);
    }
    [[nodiscard]] std::string in_scope() const {
        if (scope_.kind() == ScopeKind::hdf5_opens) return "";
        if (scope_.kind() == ScopeKind::hdf5_reads) return fmt::format(" in {}", base_name(scope_.any().name));
        return (is_hdf5_scope(scope_.kind()) ? " in " : " on ") + where_;
    }

    // The smallest party that made a call here: its line is the likeliest to be wrong.
    [[nodiscard]] const Witness& odd_one() const {
        return *std::find_if(witnesses_.rbegin(), witnesses_.rend(), made_call);
    }

    void blame(const Witness& witness) {
        blamed_entry_ = witness.step.entry;
        blamed_ = blamed_entry_;
        finding_.culprit = job_.site(blamed_->path);
        finding_.advice = advice_for_lone_call(*blamed_, finding_.culprit && finding_.culprit->is_python());
    }

    void describe_extra() {
        const auto of_extra_party = [&](const Witness& witness) {
            return made_call(witness) && (!extra_ || witness.party == extra_->party);
        };
        const auto found = std::ranges::find_if(witnesses_, of_extra_party);
        const Witness& caller = found != witnesses_.end() ? *found : odd_one();
        blame(caller);
        const RankSet callers = ranks_where([&](const Witness& witness) {
            return made_call(witness) && (!extra_ || (witness.step->call == blamed_->call &&
                                                      job_.site(witness.step->path) == finding_.culprit &&
                                                      (!witness.step.exact || !caller.step.exact ||
                                                       compatible(*witness.step.entry, *caller.step.entry))));
        });
        const RankSet others = ranks_where([&](const Witness& witness) {
            return !callers.contains(witness.ranks.front()) &&
                   (made_call(witness) || (witness.member.ended() && witness.member.count() < position_));
        });
        finding_.kind = Kind::missing_collective;
        finding_.effect = Effect::derails;
        finding_.summary = opens_parallel_file(*blamed_)
                               ? fmt::format("{} {} opening a parallel file ({}) without {}", callers.words(),
                                             callers.verb("is", "are"), call_on_subject(caller), others.words())
                               : fmt::format("{} called {}{}, and {} did not", callers.words(), call_on_subject(caller),
                                             in_scope(), others.words());
        if (position_ < divergence_.position) {
            finding_.advice +=
                " From here on each call was paired with the wrong one, so the line where the ranks stopped is not at "
                "fault.";
        }
    }

    void describe_order() {
        blame(odd_one());
        finding_.kind = Kind::collective_mismatch;
        finding_.effect = Effect::derails;
        finding_.summary =
            fmt::format("the ranks made the same {} calls{} in different orders", extra_->count, in_scope());
        finding_.advice =
            "Collectives are matched by their order, not by their names. Make them in one order on every rank; a loop "
            "over a set, a hash table or a folder's files can differ from rank to rank.";
    }

    void describe_calls() {
        const auto opening = std::ranges::find_if(witnesses_, [](const Witness& witness) {
            return made_call(witness) && witness.step->outer != Call::none && opens_parallel_file(*witness.step.entry);
        });
        const bool lone_open = opening != witnesses_.end() && !scope_.by_hdf5();
        // A communicator, file or window is often made only by the ranks that will use it.
        const auto creating = std::ranges::find_if(witnesses_, [](const Witness& witness) {
            return made_call(witness) && witness.step->outer == Call::none && creates_scope(witness.step->shape());
        });
        const Witness& odd = lone_open                                                                 ? *opening
                             : creating != witnesses_.end() && !creates_scope(odd_one().step->shape()) ? *creating
                                                                                                       : odd_one();
        blame(odd);
        const auto same = [&](const Witness& witness) {
            return made_call(witness) && matching_form(witness.step->call) == matching_form(blamed_->call);
        };
        const auto differs = [&](const Witness& witness) { return made_call(witness) && !same(witness); };
        const auto other = std::ranges::find_if(witnesses_, differs);
        const RankSet callers = ranks_where(same);
        finding_.kind = Kind::collective_mismatch;
        finding_.effect = Effect::derails;
        finding_.summary = fmt::format("{} {} {} where {} called {}{}", callers.words(),
                                       lone_open ? "began opening a parallel file with" : "called",
                                       call_on_subject(odd), ranks_where(differs).words(),
                                       other != witnesses_.end() ? call_on_subject(*other) : "another", in_scope());
        if (scope_.by_hdf5()) {
            finding_.summary =
                fmt::format("the ranks are out of step inside HDF5: {} made {} where {} made another MPI call",
                            callers.words(), info(blamed_->call).name, ranks_where(differs).words());
            finding_.advice =
                "Some HDF5 call at or before these was not made alike on every rank. `rollcall log` shows the ranks' "
                "calls side by side.";
        }
    }

    void describe_arguments() {
        const Witness& odd = odd_one();
        blame(odd);
        const std::vector<Argument> reference = arguments_of(odd);
        for (const Witness& witness : witnesses_) {
            if (!witness.step.exact || compatible(*witness.step.entry, *odd.step.entry)) continue;
            const std::vector<Argument> own = arguments_of(witness);
            for (const auto& [these, those] : {std::pair(&own, &reference), std::pair(&reference, &own)}) {
                for (const Argument& argument : *these) {
                    if (std::ranges::find(*those, argument) == those->end()) differing_.insert(argument.name);
                }
            }
            // One file, spelled two ways.
            if (witness.step->signature == blamed_->signature) differing_.erase("file");
        }
        const std::string call = call_name(*blamed_);
        const bool opens = opens_parallel_file(*blamed_);
        const bool names = differing_.contains("name") || differing_.contains("file");
        const std::string what = differing_.empty() ? "arguments"
                                 : names            ? (opens ? "file name" : "name")
                                                    : fmt::format("{}", fmt::join(differing_, " and "));
        finding_.kind = Kind::argument_mismatch;
        const bool derails = std::ranges::any_of(differing_, [](const std::string& name) {
            return name != "operation" && name != "data" && name != "value";
        });
        if (derails) finding_.effect = Effect::derails;
        if (opens && !names) {
            finding_.summary = fmt::format("the ranks opened {} in different modes", subject(*odd.step.entry));
            finding_.advice = "Opening a parallel file is collective. Give every rank the same mode.";
            return;
        }
        finding_.summary =
            fmt::format("the ranks disagree on the {} {} {}{}", what, what == "name" || opens ? "given to" : "in",
                        names ? call : call_on_subject(odd), in_scope());
        if (opens) {
            finding_.advice =
                "The ranks of a communicator open one file together. Broadcast its name from one rank, or for a file a "
                "rank open it on MPI_COMM_SELF.";
        } else if (names && is_hdf5(blamed_->call) && info(blamed_->call).shape != Shape::h5_change) {
            finding_.advice = fmt::format(
                "{} is collective: every rank must call it for every object, even those that only one rank will use.",
                call);
        } else {
            finding_.advice = fmt::format(
                "Every rank must give {} the same {}. If that comes from a rank's own data, agree on it first, with a "
                "broadcast or a reduction.",
                call, what);
        }
    }

    void describe_lost() {
        const bool one_call = divergence_.type != Type::lost || divergence_.position == divergence_.last_position;
        finding_.kind = divergence_.type == Type::missing ? Kind::missing_collective : Kind::collective_mismatch;
        const std::string place =
            one_call ? fmt::format("at collective {}", position_)
                     : fmt::format("somewhere in collectives {} to {}", position_, divergence_.last_position);
        finding_.summary = fmt::format("the ranks' calls{} differ {}", in_scope(), place);
        finding_.advice = "The log no longer holds the arguments; a larger ROLLCALL_MEMORY keeps more.";
        const auto unknown = [&](const Witness& witness) {
            return !witness.step && witness.member.count() >= position_;
        };
        if (one_call && std::ranges::any_of(witnesses_, made_call) && std::ranges::none_of(witnesses_, unknown)) {
            finding_.kind = Kind::argument_mismatch;
            finding_.culprit = job_.site(odd_one().step->path);
            finding_.summary = fmt::format("the ranks gave {} different arguments{}, {}",
                                           call_name(*odd_one().step.entry), in_scope(), place);
        } else if (!one_call) {
            for (Witness& witness : witnesses_) witness.step = {};
        }
    }

    void add_groups() {
        Groups groups;
        for (const Witness& witness : witnesses_) {
            const Group group = group_of(witness);
            for (const Rank rank : witness.ranks) groups.add(rank, group);
        }
        finding_.groups = groups.finish();
    }

    [[nodiscard]] Group group_of(const Witness& witness) const {
        const Process& process = *witness.member.process;
        const ScopeView& view = *witness.member.view;
        const std::string variant = fmt::format("variant {}", witness.party + 1);
        if (witness.step) {
            const Entry& record = *witness.step.entry;
            std::vector<Argument> shown = arguments_of(witness);
            if (!differing_.empty())
                std::erase_if(shown, [&](const Argument& argument) { return !differing_.contains(argument.name); });
            std::string detail =
                record.outer != Call::none ? fmt::format("in {}", info(record.call).name) : words(shown);
            if (record.allocates) detail += ", allocating its storage";
            if (finding_.kind == Kind::argument_mismatch && differing_.empty())
                detail += (detail.empty() ? "" : ", ") + variant;
            return {.call = call_name(record), .detail = detail, .site = job_.site(record.path)};
        }
        if (witness.member.count() >= position_) return {.detail = variant + " of the sequence"};
        if (witness.member.view->closed) {
            return {.call = std::string(info(view.closed_by).name),
                    .detail = "closed it instead",
                    .site = job_.site(view.closed_at)};
        }
        Group group = whereabouts(job_, process);
        group.state.clear();
        group.stack.clear();
        group.detail = !witness.member.ended() ? "has not come this far"
                       : process.at_shutdown   ? "its script ended instead"
                                               : "finished instead";
        return group;
    }

    void specialize_for_hdf5(bool stuck) {
        const auto allocating = std::ranges::find_if(
            witnesses_, [](const Witness& witness) { return made_call(witness) && witness.step->allocates; });
        if (allocating != witnesses_.end() && (divergence_.type != Type::missing || blamed_ != nullptr)) {
            blame(*allocating);
            finding_.kind = Kind::unallocated_open;
            finding_.summary = fmt::format("opening {} in {} allocates its storage, and not every rank opened it there",
                                           subject(*allocating->step.entry), where_);
        }
        if (scope_.kind() == ScopeKind::hdf5_reads) {
            // A read that HDF5's cache serves makes no MPI call, so such a program can get by for a long time.
            finding_.kind = Kind::metadata_read;
            finding_.summary += ", although metadata reads are collective there";
            finding_.severity = stuck ? Severity::error : Severity::warning;
            finding_.effect = stuck ? Effect::derails : Effect::none;
            if (blamed_ != nullptr) finding_.advice = advice_for_lone_call(*blamed_, false);
        }
        const bool only_reads = blamed_ != nullptr && info(blamed_->call).shape == Shape::h5_read;
        if (scope_.kind() == ScopeKind::hdf5_file && scope_.members.front().view->writable && !only_reads) {
            finding_.advice +=
                fmt::format(" Do not trust {} as it is on disk: the ranks had different pictures of it.", where_);
        }
    }

    const Job& job_;
    const Scope& scope_;
    Divergence divergence_;
    std::optional<ExtraCalls> extra_;
    std::uint64_t position_;
    std::string where_;
    std::vector<Witness> witnesses_;
    std::set<std::string> differing_;
    const Entry* blamed_entry_ = nullptr;
    const Entry* blamed_ = nullptr;
    Finding finding_;
};

Findings find_mismatches(const Evidence& evidence, Caller caller) {
    // Scopes come in order of creation, and one fault upsets every later scope of a loop alike.
    constexpr std::size_t most_findings = 32;
    Findings findings;
    for (const Scope& scope : evidence.job.scopes) {
        if (findings.size() >= most_findings) break;
        if (caller_on(scope) != caller) continue;
        // Such a scope only numbers the intercommunicators between two groups, whose two sides make different calls.
        if (scope.kind() == ScopeKind::meeting && info(scope.any().created_by).shape == Shape::bridge) continue;
        for (const Values values : {Values::compared, Values::ignored}) {
            std::optional<Divergence> divergence = first_divergence(scope, values);
            if (!divergence) break;
            findings.push_back(Mismatch(evidence, scope, std::move(*divergence)).finding());
            if (findings.back().effect != Effect::spoils_value) break;
        }
    }
    std::ranges::move(size_mismatches(evidence.job, caller), std::back_inserter(findings));
    return findings;
}

}  // namespace

Findings mismatches(const Evidence& evidence, const Symptoms&) { return find_mismatches(evidence, Caller::program); }
Findings mismatches_inside_hdf5(const Evidence& evidence, const Symptoms&) {
    return find_mismatches(evidence, Caller::hdf5);
}

}  // namespace rollcall::rules
