// Adds stacks to the cache.
#include "paths/path_cache.h"

#include <algorithm>

namespace rollcall {

PathCache::Entry PathCache::add(Caller caller, std::span<const StackWord> words, const Stack& stack) {
    Entry entry{.first_word = static_cast<std::uint32_t>(words_.size()), .stack = stack, .key = first_key(caller)};
    words = words.subspan(std::min(search(entry.key).confirmed, words.size()));
    entry.words = static_cast<std::uint32_t>(words.size());
    words_.insert(words_.end(), words.begin(), words.end());
    entries_.insert(entry.key, entry);
    ++count_;
    return entry;
}

void PathCache::add_python(const Entry& native, std::uint64_t frames, const Stack& stack) {
    entries_.insert(mix(native.key, frames), {.stack = stack});
    ++count_;
}

void PathCache::clear() {
    entries_.clear();
    words_.clear();
    count_ = 0;
}

}  // namespace rollcall
