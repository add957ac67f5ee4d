// The forms of a channel cover the whole run, but do not say which message had which. So they prove a misfit only where
// nothing on the other side fits. Otherwise they say whose histories are worth reading.
#include "model/misfits.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace rollcall::model {
namespace {

constexpr std::size_t most_read = 64;

struct Side {
    const Member* member;
    const Form* form;
    Contents contents;

    [[nodiscard]] MessageEnd end() const { return {member->process, form->call, form->path, form->serial, contents}; }
    [[nodiscard]] std::int32_t position() const { return member->view->members.self; }
};

bool tags_meet(std::int32_t one, std::int32_t other) { return one == other || one < 0 || other < 0; }

// The forms of what was sent to one member of a scope, and of that member's receives.
struct Mailbox {
    std::multimap<std::pair<std::int32_t, std::int32_t>, Side> sends;  // by the sender's position, and tag
    std::multimap<std::pair<std::int32_t, std::int32_t>, Side> receives;

    // Those at the other end that it could have met.
    [[nodiscard]] std::vector<const Side*> facing(const Side& side) const {
        std::vector<const Side*> found;
        const auto& others = side.form->is_send ? receives : sends;
        const auto add = [&](std::int32_t peer, std::int32_t least_tag, std::int32_t most_tag) {
            const auto end = others.upper_bound({peer, most_tag});
            for (auto at = others.lower_bound({peer, least_tag}); at != end; ++at) found.push_back(&at->second);
        };
        const auto add_peer = [&](std::int32_t peer) {
            add(peer, INT32_MIN, side.form->tag < 0 ? INT32_MAX : -1);
            if (side.form->tag >= 0) add(peer, side.form->tag, side.form->tag);
        };
        if (side.form->is_send) {
            add_peer(side.position());
            add_peer(format::any_peer);
        } else if (side.form->peer >= 0) {
            add_peer(side.form->peer);
        } else {
            for (auto at = sends.begin(); at != sends.end(); at = sends.upper_bound({at->first.first, INT32_MAX}))
                add_peer(at->first.first);
        }
        return found;
    }
};

using Mailboxes = std::map<std::pair<const Scope*, std::int32_t>, Mailbox>;

// Only of the receivers that `wanted(process)` picks.
template <class Wanted>
Mailboxes mailboxes_of(const Job& job, Wanted wanted) {
    Mailboxes boxes;
    for (const Process& process : job.processes) {
        for (const Form& form : process.forms) {
            const Scope* scope = job.scope(process, form.scope);
            const Member* member = scope != nullptr ? scope->at(process.scope(form.scope)->members.self) : nullptr;
            if (member == nullptr || member->process != &process || scope->by_hdf5()) continue;
            const std::int32_t self = member->view->members.self;
            const Member* receiver = scope->at(form.is_send ? form.peer : self);
            if (receiver == nullptr || !wanted(*receiver->process)) continue;
            Mailbox& box = boxes[{scope, form.is_send ? form.peer : self}];
            (form.is_send ? box.sends : box.receives)
                .emplace(std::pair(form.is_send ? self : form.peer, form.tag),
                         Side{member, &form, contents_of(process, form)});
        }
    }
    return boxes;
}

const Channel* channel_of(const Member& member, std::int32_t peer, std::int32_t tag) {
    const auto found = std::ranges::find_if(member.process->channels, [&](const Channel& channel) {
        return channel.scope == member.view->number && channel.peer == peer && channel.tag == tag;
    });
    return found != member.process->channels.end() ? &*found : nullptr;
}

std::uint64_t unread_of(const Messages& messages, const Scope& scope, const Side& send) {
    std::uint64_t count = 0;
    for (const Unread& unread : messages.unread(scope, send.form->peer)) {
        if (unread.sender == send.member && tags_meet(unread.tag, send.form->tag)) count += unread.count;
    }
    return count;
}

// A job whose messages are all of one type needs no search.
bool has_unlike_types(const Job& job) {
    const Pattern* first = nullptr;
    for (const Process& process : job.processes) {
        for (const Pattern& pattern : process.forms.empty() ? std::span<const Pattern>() : process.patterns) {
            if (first == nullptr) first = &pattern;
            if (pattern.signature != first->signature || pattern.name != first->name) return true;
        }
    }
    return false;
}

class TypeSearch {
  public:
    TypeSearch(const Job& job, const Messages& messages) : job_(job), messages_(messages) {}

    std::vector<Misfit> run() {
        const Mailboxes boxes = mailboxes_of(job_, [](const Process&) { return true; });
        std::map<const Process*, std::vector<const Mailboxes::value_type*>> suspects;
        for (const auto& entry : boxes) {
            if (has_unlike_forms(entry.second))
                suspects[entry.first.first->at(entry.first.second)->process].push_back(&entry);
        }
        // The histories come first, since they know the very message.
        for (const Stretch stretch : {Stretch::opening, Stretch::latest}) {
            Pairing pairing(job_, stretch);
            for (const Process* receiver : suspects | std::views::keys | std::views::take(most_read)) {
                if (stretch == Stretch::latest && !receiver->opening_over) continue;
                for (const Paired& pair : pairing.of(*receiver)) examine(pair);
            }
        }
        for (const auto& [receiver, own] : suspects) {
            for (const auto* entry : own) examine(*entry->first.first, entry->second);
        }
        return std::move(found_);
    }

  private:
    static bool has_unlike_forms(const Mailbox& box) {
        return std::ranges::any_of(box.sends | std::views::values, [&](const Side& send) {
            Contents longest = send.contents;
            longest.least = longest.most;
            return std::ranges::any_of(
                box.facing(send), [&](const Side* receive) { return fit_of(longest, receive->contents) != Fit::fits; });
        });
    }

    void add(const Misfit& misfit) {
        if (seen_.emplace(misfit.send.process, misfit.receive.process, misfit.send.path, misfit.receive.path).second)
            found_.push_back(misfit);
    }

    void examine(const Paired& pair) {
        const Entry& receive = *pair.receive;
        if (receive.result == Result::failed) return;
        const auto key = std::tuple(pair.sender, pair.receiver, pair.send->sent.word(), receive.room.word());
        if (fitting_.contains(key)) return;
        const Misfit misfit{pair.scope, pair.send->tag, sending_end(*pair.sender, *pair.send),
                            receiving_end(*pair.receiver, receive)};
        const bool is_truncated = overflows(misfit.send.contents, misfit.receive.contents);
        if (is_truncated || fit_of(misfit.send.contents, misfit.receive.contents) == Fit::fits) {
            fitting_.insert(key);
            return;
        }
        explained_.emplace(pair.scope, pair.sender, pair.receiver, pair.send->tag);
        add(misfit);
    }

    void examine(const Scope& scope, const Mailbox& box) {
        if (!messages_.all_counted(scope)) return;
        // A receive that fits nothing is the likelier fault, so it is looked for first.
        for (const Side& receive : box.receives | std::views::values) {
            const std::vector<const Side*> sends = box.facing(receive);
            const auto misfits = [&](const Side* send) { return is_misfit(*send, receive); };
            if (!sends.empty() && std::ranges::all_of(sends, misfits) && has_taken_one(scope, receive))
                add_unless_explained({&scope, sends.front()->form->tag, one_of(sends), receive.end()});
        }
        for (const Side& send : box.sends | std::views::values) {
            std::vector<const Side*> receives = box.facing(send);
            std::erase_if(receives, [&](const Side* receive) { return overflows(send.contents, receive->contents); });
            const auto misfits = [&](const Side* receive) { return is_misfit(send, *receive); };
            if (!receives.empty() && std::ranges::all_of(receives, misfits) &&
                was_taken(scope, box, send, *receives.front()->member))
                add_unless_explained({&scope, send.form->tag, send.end(), one_of(receives)});
        }
    }

    void add_unless_explained(const Misfit& misfit) {
        if (explained_.emplace(misfit.scope, misfit.send.process, misfit.receive.process, misfit.tag).second)
            add(misfit);
    }

    // The end that a misfit met. It has no line if it may have been any of several.
    static MessageEnd one_of(const std::vector<const Side*>& facing) {
        MessageEnd end = facing.front()->end();
        if (facing.size() > 1 || facing.front()->form->has_other_paths) end.path = PathId::unknown;
        return end;
    }

    static bool is_misfit(const Side& send, const Side& receive) {
        return fit_of(send.contents, receive.contents) != Fit::fits;
    }

    // Whether a receive of this form has surely ended, and every send that it could have met has a form.
    bool has_taken_one(const Scope& scope, const Side& receive) const {
        const Process& process = *receive.member->process;
        const Form& form = *receive.form;
        const auto is_inside = [&](const Activity& activity) { return activity.innermost().path == form.path; };
        if (form.is_persistent || !is_at_rest(process) || std::ranges::any_of(process.activities, is_inside) ||
            std::ranges::count(process.handles, form.path, &Handle::path) > 0)
            return false;
        const auto is_complete = [](const Member& member) {
            return member.process->done_with_mpi() && !member.process->forms_left;
        };
        if (form.peer < 0 || form.tag < 0) return std::ranges::all_of(scope.members, is_complete);
        const Member& sender = *scope.at(form.peer);
        const Channel* in = channel_of(*receive.member, form.peer, form.tag);
        const Channel* out = channel_of(sender, receive.position(), form.tag);
        return in != nullptr && out != nullptr && !sender.process->forms_left && in->received > form.first &&
               out->sent >= in->received;
    }

    // The same for a send: a message of this form has surely been received.
    bool was_taken(const Scope& scope, const Mailbox& box, const Side& send, const Member& receiver) const {
        const Form& form = *send.form;
        const Channel* out = channel_of(*send.member, form.peer, form.tag);
        if (out == nullptr || out->sent <= form.first || receiver.process->forms_left) return false;
        // A persistent request may never have been started.
        if (form.is_persistent && (out->forms_left || box.sends.count({send.position(), form.tag}) > 1)) return false;
        if (unread_of(messages_, scope, send) == 0) return true;
        const Channel* in = channel_of(receiver, send.position(), form.tag);
        return form.tag >= 0 && in != nullptr && in->received > form.first && !send.member->process->concurrent &&
               channel_of(*send.member, form.peer, format::other_tags) == nullptr;
    }

    const Job& job_;
    const Messages& messages_;
    std::vector<Misfit> found_;
    std::set<std::tuple<const Process*, const Process*, PathId, PathId>> seen_;
    std::set<std::tuple<const Process*, const Process*, std::uint64_t, std::uint64_t>> fitting_;
    std::set<std::tuple<const Scope*, const Process*, const Process*, std::int32_t>> explained_;
};

// A call in which a process may have met a truncation.
struct Mishap {
    Serial serial = 0;
    const Activity* ended_in = nullptr;  // or else the call failed, or is stuck
    bool is_stuck = false;
};

std::optional<Mishap> mishap_of(const Process& process) {
    const auto receives = [](Call call) { return info(call).has(Arg::source) || awaits_requests(info(call).shape); };
    for (const Incident& incident : process.incidents) {
        // "truncated" and "Truncated", or an error that a wait for several requests left in a status.
        const auto says = [&](const char* part) { return incident.text.find(part) != std::string::npos; };
        if (incident.kind == IncidentKind::failed && receives(incident.call) &&
            (says("runcate") || says("in status") || says("in MPI_Status")))
            return Mishap{incident.serial};
    }
    for (const Activity& activity : process.activities) {
        // A poll has no serial until it returns, and the program's error handler may have called MPI_Abort.
        const Entry& call = activity.outermost();
        if (!receives(call.call)) continue;
        const Serial serial = is_poll(call.call) ? process.calls + 1 : call.serial;
        if (process.dead() || process.exited) return Mishap{serial, &activity};
        // Open MPI 5 writes a long message past the end of the buffer, and may then never return.
        if (activity.stalled_ms >= settled_ms) return Mishap{.serial = serial, .is_stuck = true};
    }
    return std::nullopt;
}

class TruncationSearch {
  public:
    TruncationSearch(const Job& job, const Messages& messages)
        : messages_(messages),
          opening_(job, Stretch::opening),
          latest_(job, Stretch::latest, Pairing::Killed::trusted) {}

    std::optional<Misfit> by_pairs(const Process& receiver, const Mishap& mishap) {
        for (Pairing* pairing : {&opening_, &latest_}) {
            std::optional<Misfit> last;
            for (const Paired& pair : pairing->of(receiver)) {
                const Entry& receive = *pair.receive;
                const bool has_passed = receive.result == Result::succeeded && !makes_request(receive.call);
                if (receive.serial > mishap.serial || has_passed || receive.found_source >= 0 ||
                    !receive.room.is_known() || pair.send->sent.bytes() <= receive.room.bytes())
                    continue;
                last = {pair.scope, pair.send->tag, sending_end(*pair.sender, *pair.send),
                        receiving_end(receiver, receive)};
            }
            if (last) return last;
        }
        return std::nullopt;
    }

    // Where the histories do not show it: a send whose size no receive that it could meet has ever had room for.
    std::optional<Misfit> by_forms(const Scope& scope, const Mailbox& box, const Mishap& mishap) {
        for (const Side& send : box.sends | std::views::values) {
            const std::vector<const Side*> receives = box.facing(send);
            Contents largest = send.contents;
            largest.least = largest.most;
            const auto is_short = [&](const Side* receive) { return overflows(largest, receive->contents); };
            if (receives.empty() || !std::ranges::all_of(receives, is_short)) continue;
            // So it is unread. A receive that is waited for must have met it if no other message is.
            const std::uint64_t unread = unread_of(messages_, scope, send);
            const bool is_only_size =
                send.contents.least == send.contents.most && box.facing(*receives.front()).size() == 1;
            if (unread == 0) continue;
            if (mishap.ended_in != nullptr && unread > 1 && !is_only_size &&
                !is_next_too_long(send, unread, *receives.front()))
                continue;
            std::optional<MessageEnd> receive = awaited(*receives.front(), send, mishap);
            if (!receive) continue;
            MessageEnd sent = send.end();
            sent.contents = largest;
            return Misfit{&scope, send.form->tag, sent, *receive};
        }
        return std::nullopt;
    }

  private:
    // Whether the sender's ring shows the first of its `unread` messages, and the receive has no room for that.
    bool is_next_too_long(const Side& send, std::uint64_t unread, const Side& receive) {
        for (const Entry* call : latest_.sends(*send.member, send.form->peer) | std::views::reverse) {
            if (call->tag == send.form->tag && --unread == 0) return call->sent.bytes() > receive.contents.most;
        }
        return false;
    }

    // The receive for this send that the mishap's call was, or waited for.
    static std::optional<MessageEnd> awaited(const Side& receive, const Side& send, const Mishap& mishap) {
        const Process& process = *receive.member->process;
        const auto is_for_send = [&](const auto& each) {
            return each.scope == receive.form->scope && tags_meet(each.receive_tag, send.form->tag) &&
                   (each.source == send.position() || each.source == format::any_peer);
        };
        const Handle* request = nullptr;
        if (mishap.ended_in != nullptr) {
            if (is_for_send(mishap.ended_in->outermost())) return receiving_end(process, mishap.ended_in->outermost());
            const auto found = std::ranges::find_if(mishap.ended_in->awaited, is_for_send);
            if (found == mishap.ended_in->awaited.end()) return std::nullopt;
            request = &*found;
        }
        for (const Entry& call : process.history().ring | std::views::reverse) {
            if (call.serial > mishap.serial || !is_for_send(call) || !call.room.is_known()) continue;
            if (request != nullptr ? call.path == request->path
                                   : makes_request(call.call) || call.serial == mishap.serial)
                return receiving_end(process, call);
        }
        return receive.form->is_persistent ? std::optional(receive.end()) : std::nullopt;
    }

    const Messages& messages_;
    Pairing opening_;
    Pairing latest_;
};

bool has_longer_send(const Mailbox& box) {
    return std::ranges::any_of(box.sends | std::views::values, [&](const Side& send) {
        return std::ranges::any_of(box.facing(send), [&](const Side* receive) {
            return receive->contents.is_known && send.contents.most > receive->contents.least;
        });
    });
}

}  // namespace

MessageEnd sending_end(const Process& process, const Entry& send) {
    return {&process, send.call, send.path, send.serial, contents_of(process, send.sent)};
}

MessageEnd receiving_end(const Process& process, const Entry& receive) {
    return {&process, receive.call, receive.path, receive.serial, contents_of(process, receive.room)};
}

std::vector<Misfit> find_type_misfits(const Job& job, const Messages& messages) {
    return has_unlike_types(job) ? TypeSearch(job, messages).run() : std::vector<Misfit>();
}

std::vector<Truncation> find_truncations(const Job& job, const Messages& messages) {
    const auto has_mishap = [](const Process& process) { return mishap_of(process).has_value(); };
    if (std::ranges::none_of(job.processes, has_mishap)) return {};
    TruncationSearch search(job, messages);
    std::vector<Truncation> found;
    std::set<const Process*> read;
    for (const auto& [key, box] : mailboxes_of(job, has_mishap)) {
        const Process& receiver = *key.first->at(key.second)->process;
        const auto is_its = [&](const Truncation& each) { return each.misfit.receive.process == &receiver; };
        if (!has_longer_send(box) || read.size() == most_read || std::ranges::any_of(found, is_its)) continue;
        const Mishap mishap = mishap_of(receiver).value_or(Mishap());
        std::optional<Misfit> misfit = read.insert(&receiver).second ? search.by_pairs(receiver, mishap) : std::nullopt;
        if (!misfit && !mishap.is_stuck) misfit = search.by_forms(*key.first, box, mishap);
        if (misfit) found.push_back({*misfit, mishap.serial, mishap.ended_in != nullptr, mishap.is_stuck});
    }
    std::ranges::sort(found, {}, [](const Truncation& each) { return each.misfit.receive.process->rank; });
    return found;
}

}  // namespace rollcall::model
