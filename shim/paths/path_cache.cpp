// Searches the cache, and adds stacks to it.
#include "paths/path_cache.h"

#include <algorithm>

namespace rollcall {

PathCache::Search PathCache::walk_keys(Caller caller) const {
    Search search{.key = 2 * first_key(caller)};
    while (Entry* const* found = entries_.find(search.key)) {
        const StackWord* first = (*found)->words();
        const StackWord* end = (*found)->words_end;
        const StackWord* differs = std::find_if(first + std::min<std::size_t>(search.confirmed, end - first), end,
                                                [](StackWord word) { return *word.at != word.value; });
        if (differs == end) return {.found = *found, .key = search.key};
        search.confirmed = static_cast<std::size_t>(differs - first) + 1;
        search.key = 2 * mix(search.key + reinterpret_cast<std::uintptr_t>(differs->at), *differs->at);
    }
    return search;
}

PathCache::Entry* PathCache::search(Caller caller) {
    Entry* found = walk_keys(caller).found;
    if (found == nullptr) return nullptr;
    latest_[turn_of(found->first_key)]->follower = found;
    take_turn(*found);
    return found;
}

PathCache::Entry& PathCache::store(std::uint64_t key, std::span<const StackWord> words, const Stack& stack) {
    static_assert(std::is_trivially_destructible_v<Entry> && alignof(Entry) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__);
    static constexpr std::uintptr_t constant = 0;
    const std::size_t groups = std::max<std::size_t>((words.size() + group_size - 1) / group_size, 1);
    const std::size_t size = sizeof(Entry) + groups * group_size * sizeof(StackWord);
    Entry& entry = *new (stored_.emplace_back(std::make_unique<std::byte[]>(size)).get()) Entry;
    StackWord* const end = entry.words() + groups * group_size;
    std::fill(std::ranges::copy(words, entry.words()).out, end, StackWord{&constant, constant});
    entry.words_end = end;
    entry.stack = stack;
    entry.stack.memo = stack.caller == Origin::program ? &entry.memo : nullptr;
    entry.key = key;
    entries_.insert(key, &entry);
    bytes_ += size + 96;
    return entry;
}

PathCache::Entry& PathCache::add(Caller caller, std::span<const StackWord> words, const Stack& stack) {
    Entry& entry = store(walk_keys(caller).key, words, stack);
    entry.first_key = first_key(caller);
    return entry;
}

Stack PathCache::add_python(std::uint64_t native_key, std::uint64_t frames, const Stack& stack) {
    return store(python_key(native_key, frames), {}, stack).stack;
}

void PathCache::clear(bool inside_call) {
    entries_.clear();
    forget_order();
    if (inside_call) return;
    stored_.clear();
    bytes_ = 0;
}

}  // namespace rollcall
