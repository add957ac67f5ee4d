// Compares two patterns element by element.
#include "model/signatures.h"

#include "model/words.h"

namespace rollcall::model {
namespace {

Pattern pattern_at(const Process& process, PatternIndex index) {
    const std::size_t at = static_cast<std::size_t>(index) - static_cast<std::size_t>(PatternIndex::first);
    return at < process.patterns.size() ? process.patterns[at] : Pattern();
}

// Walks through the repeats of a pattern, run by run.
class RunCursor {
  public:
    explicit RunCursor(const Pattern& pattern) : pattern_(pattern) { enter(); }

    [[nodiscard]] bool is_lost() const {
        return pattern_.runs.empty() || (pattern_.is_cut && at_ >= pattern_.runs.size());
    }
    [[nodiscard]] const Pattern::Run& run() const { return pattern_.runs[at_ % pattern_.runs.size()]; }
    [[nodiscard]] std::int64_t left() const { return left_; }
    void pass(std::int64_t elements) {
        left_ -= elements;
        if (left_ > 0) return;
        ++at_;
        enter();
    }

  private:
    void enter() {
        if (is_lost()) return;
        left_ = pattern_.runs.size() == 1 && !pattern_.is_cut ? Portion::most_bytes : run().count;
    }

    const Pattern& pattern_;
    std::size_t at_ = 0;
    std::int64_t left_ = 0;
};

bool is_unsigned(std::string_view name) { return name.starts_with("MPI_UNSIGNED") || name.starts_with("MPI_UINT"); }

// Characters are left out: whether `char` is signed depends on the machine.
bool differ_in_sign(const Pattern& one, const Pattern& other) {
    return !one.name.empty() && !other.name.empty() && one.bytes > 1 &&
           is_unsigned(one.name) != is_unsigned(other.name);
}

std::string words_of(const Pattern::Run& run, std::int64_t count) {
    return fmt::format("{}{}{}", count > 1 ? fmt::format("{} x ", count) : "",
                       run.element == format::Element::real ? "float" : "int", 8 * run.size);
}

}  // namespace

Contents contents_of(const Process& process, Portion portion) {
    return {pattern_at(process, portion.pattern()), portion.bytes(), portion.bytes(), portion.is_known()};
}

Contents contents_of(const Process& process, const Form& form) {
    return {pattern_at(process, form.pattern), form.smallest, form.largest, form.pattern != PatternIndex::unknown};
}

std::optional<Contents> contents_of(const Process& process, std::int64_t bytes, std::uint64_t signature) {
    const auto found = std::ranges::find_if(process.patterns, [&](const Pattern& pattern) {
        return pattern.signature == signature && bytes % pattern.bytes == 0;
    });
    return found != process.patterns.end() ? std::optional(Contents{*found, bytes, bytes}) : std::nullopt;
}

std::optional<std::int64_t> first_difference(const Pattern& one, const Pattern& other) {
    // Two patterns that agree for both their lengths go on agreeing.
    constexpr int most_runs = 64;
    RunCursor first(one);
    RunCursor second(other);
    std::int64_t offset = 0;
    for (int runs = 0; runs < most_runs && !first.is_lost() && !second.is_lost(); ++runs) {
        if (first.run().element != second.run().element || first.run().size != second.run().size) return offset;
        const std::int64_t elements = std::min(first.left(), second.left());
        offset += elements * first.run().size;
        first.pass(elements);
        second.pass(elements);
    }
    return std::nullopt;
}

Fit fit_of(const Contents& sent, const Contents& room) {
    const Pattern& own = sent.pattern;
    const Pattern& other = room.pattern;
    if (sent.least == 0 || own.signature == format::any_signature || other.signature == format::any_signature)
        return Fit::fits;
    if (own.signature == other.signature) return differ_in_sign(own, other) ? Fit::other_sign : Fit::fits;
    if (const std::optional<std::int64_t> offset = first_difference(own, other))
        return *offset < sent.least ? Fit::other_type : Fit::fits;
    // Whole repeats of both would have equal signatures.
    return sent.least == sent.most && sent.least % other.bytes == 0 ? Fit::other_type : Fit::fits;
}

std::string words(const Contents& contents) {
    const Pattern& pattern = contents.pattern;
    const bool is_plain = pattern.runs.size() == 1 && !pattern.is_cut;
    const std::int64_t unit = is_plain && pattern.name.empty() ? pattern.runs.front().size : pattern.bytes;
    std::string count = std::to_string(contents.most / unit);
    if (contents.least != contents.most) count = fmt::format("{} to {}", contents.least / unit, count);
    if (!pattern.name.empty()) return count + " x " + pattern.name;
    if (pattern.runs.empty()) return count + " bytes";
    if (is_plain) return count + " x " + words_of(pattern.runs.front(), 1);
    std::vector<std::string> runs;
    for (const Pattern::Run& run : pattern.runs) runs.push_back(words_of(run, run.count));
    return fmt::format("{} x {{{}{}}}", count, fmt::join(runs, ", "), pattern.is_cut ? ", ..." : "");
}

}  // namespace rollcall::model
