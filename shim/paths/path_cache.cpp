// Adds stacks to the cache.
#include "paths/path_cache.h"

#include <algorithm>

namespace rollcall {

PathCache::Entry& PathCache::store(std::uint64_t key, std::span<const StackWord> words, const Stack& stack) {
    Entry& entry = *stored_.emplace_back(std::make_unique<Entry>());
    entry.words.reserve(words.size() + 1);
    entry.words.assign(words.begin(), words.end());
    entry.words.push_back({&never_matches, never_matches + 1});
    entry.stack = stack;
    entry.stack.memo = stack.caller == Origin::program ? &entry.memo : nullptr;
    entry.key = key;
    entries_.insert(key, &entry);
    bytes_ += sizeof(Entry) + words.size_bytes() + 128;
    return entry;
}

PathCache::Entry& PathCache::add(Caller caller, std::span<const StackWord> words, const Stack& stack) {
    std::uint64_t key = first_key(caller);
    std::size_t confirmed = 0;
    for (Search search; (search = compare(entries_.find(key))).entry != nullptr && !search.is_over();) {
        confirmed += static_cast<std::size_t>(search.differs - search.entry->words.data()) + 1;
        key = next_key(search);
    }
    return store(key, words.subspan(std::min(confirmed, words.size())), stack);
}

Stack PathCache::add_python(std::uint64_t native_key, std::uint64_t frames, const Stack& stack) {
    return store(python_key(native_key, frames), {}, stack).stack;
}

void PathCache::clear(bool inside_call) {
    entries_.clear();
    if (inside_call) return;
    stored_.clear();
    bytes_ = 0;
}

}  // namespace rollcall
