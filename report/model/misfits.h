// Finds messages that did not fit the receives that took them, in type or in size.
#pragma once

#include "model/pairing.h"
#include "model/signatures.h"

namespace rollcall::model {

struct MessageEnd {
    const Process* process;
    Call call;
    PathId path;
    Serial serial;
    Contents contents;
};

MessageEnd sending_end(const Process& process, const Entry& send);
MessageEnd receiving_end(const Process& process, const Entry& receive);

struct Misfit {
    const Scope* scope;
    std::int32_t tag;  // `other_tags` if it is not known
    MessageEnd send;
    MessageEnd receive;
};

// One for each pair of ranks and of lines.
std::vector<Misfit> find_type_misfits(const Job& job, const Messages& messages);

struct Truncation {
    Misfit misfit;
    Serial serial;          // of the call in which the receiver met it
    bool is_fatal;          // it never returned from that call
    bool is_stuck = false;  // the receiver is still inside that call
};

// The first of each rank that MPI told of one, or that ended inside a call because of one.
std::vector<Truncation> find_truncations(const Job& job, const Messages& messages);

}  // namespace rollcall::model
