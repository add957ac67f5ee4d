// Adds stacks to the cache.
#include "paths/path_cache.h"

#include <algorithm>

namespace rollcall {

PathCache::Entry PathCache::add(Caller caller, std::span<const StackWord> words, const Stack& stack) {
    Entry entry{.first_word = static_cast<std::uint32_t>(words_.size()), .stack = stack, .key = first_key(caller)};
    words = words.subspan(std::min(search(entry.key).confirmed, words.size()));
    entry.words = static_cast<std::uint32_t>(words.size());
    words_.insert(words_.end(), words.begin(), words.end());
    if (stack.caller == Origin::program && !stack.has_python) entry.stack.memo = &memos_.emplace_back();
    entries_.insert(entry.key, entry);
    ++count_;
    return entry;
}

Stack PathCache::add_python(const Entry& native, std::uint64_t frames, const Stack& stack) {
    Entry entry{.stack = stack};
    if (stack.caller == Origin::program) entry.stack.memo = &memos_.emplace_back();
    entries_.insert(mix(native.key, frames), entry);
    ++count_;
    return entry.stack;
}

void PathCache::clear(bool inside_call) {
    if (!inside_call) memos_.clear();
    entries_.clear();
    words_.clear();
    count_ = 0;
}

}  // namespace rollcall
