// Keeps ranks as sorted spans that do not touch.
#include "model/rank_set.h"

#include <algorithm>

namespace rollcall::model {

RankSet RankSet::first(Rank count) {
    RankSet set;
    if (count > 0) set.spans_.push_back({0, count - 1});
    return set;
}

void RankSet::add(Span span) {
    const auto from = std::ranges::lower_bound(spans_, span.first - 1, {}, &Span::last);
    auto to = from;
    for (; to != spans_.end() && to->first - 1 <= span.last; ++to) {
        span = {std::min(span.first, to->first), std::max(span.last, to->last)};
    }
    spans_.insert(spans_.erase(from, to), span);
}

void RankSet::add(const RankSet& other) {
    for (const Span span : other.spans_) add(span);
}

bool RankSet::contains(Rank rank) const {
    const auto span = std::ranges::lower_bound(spans_, rank, {}, &Span::last);
    return span != spans_.end() && span->first <= rank;
}

bool RankSet::overlaps(const RankSet& other) const {
    return std::ranges::any_of(other.spans_, [this](Span theirs) {
        const auto span = std::ranges::lower_bound(spans_, theirs.first, {}, &Span::last);
        return span != spans_.end() && span->first <= theirs.last;
    });
}

std::int64_t RankSet::size() const {
    std::int64_t total = 0;
    for (const Span span : spans_) total += span.last - span.first + 1;
    return total;
}

std::string RankSet::text() const {
    std::string text;
    for (const Span span : spans_) {
        text += (text.empty() ? "" : ",") + std::to_string(span.first);
        if (span.last != span.first) text += "-" + std::to_string(span.last);
    }
    return text;
}

std::string RankSet::words() const {
    constexpr std::size_t longest = 28;
    std::string list = text();
    if (list.size() > longest)
        list = list.substr(0, list.rfind(',', longest / 2 + 4)) + ",... (" + std::to_string(size()) + ")";
    return verb("rank ", "ranks ") + list;
}

}  // namespace rollcall::model
