// The rare parts of describing a collective.
#include "mpi/collectives.h"

#include <string>

namespace rollcall::mpi {

std::int32_t root_across_groups(const Abi& abi, const format::Scope& scope, int root) {
    const format::Members& members = scope.members;
    if (root == abi.root) return members.self;
    // MPI refuses a root past the other group's end, and the two groups have no common name for one.
    const int remote_size =
        members.self < members.second_group ? members.size - members.second_group : members.second_group;
    return root < 0 || root >= remote_size ? format::any_peer : peer_index(abi, &scope, root);
}

void note_own_mismatch(const Held& held, const format::Record& during, Payload sent, Payload received) {
    guarded([&] {
        held->incidents.add(format::IncidentKind::own_signature, during,
                            "sends " + std::to_string(sent.bytes) + " bytes a rank, and expects " +
                                std::to_string(received.bytes) +
                                (sent.bytes == received.bytes ? " of another type" : ""));
    });
}

}  // namespace rollcall::mpi
