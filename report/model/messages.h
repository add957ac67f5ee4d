// Which messages have been sent and not received, from the counts on both sides.
#pragma once

#include <map>

#include "model/job.h"

namespace rollcall::model {

struct Unread {
    const Scope* scope;
    const Member* sender;
    std::int32_t receiver;
    std::int32_t tag;  // `other_tags` if the counts do not say
    std::uint64_t count;
    const Channel* sent_by;
    bool follows_others = false;  // that were received
};

class Messages {
  public:
    explicit Messages(const Job& job);

    // Those addressed to this position of the scope.
    [[nodiscard]] std::span<const Unread> unread(const Scope& scope, std::int32_t receiver) const;
    [[nodiscard]] const std::vector<Unread>& all_unread() const { return unread_; }
    // Whether every member's counts are there, and whole.
    [[nodiscard]] bool all_counted(const Scope& scope) const { return counted_.at(&scope); }

  private:
    std::vector<Unread> unread_;  // by scope and receiver
    std::map<const Scope*, bool> counted_;
};

// Whether a receive for `wanted` could take a message with this tag.
inline bool tags_match(std::int32_t wanted, std::int32_t tag) {
    const bool is_message = tag >= 0 || tag == format::other_tags;
    return wanted == tag || (is_message && (wanted == format::any_tag || (wanted >= 0 && tag == format::other_tags)));
}

}  // namespace rollcall::model
