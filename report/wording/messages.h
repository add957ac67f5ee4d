// The rows under findings about single messages.
#pragma once

#include "model/misfits.h"
#include "wording/rows.h"

namespace rollcall::wording::row {

Group sends(const Job& job, const MessageEnd& send, Rank to, std::int32_t tag);
Group expects(const Job& job, const MessageEnd& receive, Rank from);

Group wildcard(const Job& job, const MessageEnd& receive, Rank found);
Group after_wildcard(const Job& job, const MessageEnd& receive, facts::MessageRace::Harm harm);
Group raced(const Job& job, const MessageEnd& send, bool won);

// The call that made the request which a rank would wait for.
Group awaited_request(const Job& job, const Entry& begun);

}  // namespace rollcall::wording::row
