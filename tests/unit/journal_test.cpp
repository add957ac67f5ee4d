// Repeats read back as the calls that they were, among others that outrun the ring.
#include <random>
#include CATCH_HEADER

#include "simulated.h"

namespace rollcall::simulated {
namespace {

struct Made {
    std::int64_t bytes = 0;
    std::uint64_t position = 0;
    format::Result result = format::Result::not_returned;
    std::string text;

    bool operator==(const Made&) const = default;
};

// A line of a program, which repeats its call for as long as the ring lets it.
struct Line {
    format::Record record;
    Ring::Model model;
};

class Program {
  public:
    explicit Program(unsigned seed) : random_(seed) {
        for (std::size_t at = 0; at < lines_.size(); ++at) {
            lines_[at].record = {.call = Call::Allreduce, .bytes = static_cast<std::int64_t>(at)};
        }
    }

    // One call in `rarity` is no repeat, and has text of any length.
    void call(unsigned rarity, format::Result result) {
        static constexpr std::array<std::uintptr_t, 2> stack{};
        CallFrame frame(*rank.thread, Caller{stack.data()}, 0);
        const Held held = rank.recorder->hold();
        const std::uint64_t serial = held->ring.next_serial();
        Line& line = lines_[random_() % lines_.size()];
        if (random_() % rarity == 0) {
            made.push_back({-1, 0, result, std::string(random_() % format::longest_text, 'x')});
            frame.enter(held, {.call = Call::Send, .bytes = -1}, made.back().text);
        } else if (made.push_back({line.record.bytes, ++position_, result}); line.model.serves(serial)) {
            frame.repeat(held, line.record, line.model, serial, position_);
            ++repeats;
        } else {
            format::Record first = line.record;
            first.position = position_;
            frame.enter(held, first);
            line.model = held->ring.latest();
        }
        if (result == format::Result::failed) held->ring.mark_failed(frame.entered().serial);
        if (result != format::Result::not_returned) frame.leave(result == format::Result::succeeded);
    }

    Rank rank{0, 1};
    std::vector<Made> made;
    std::size_t repeats = 0;

  private:
    std::mt19937 random_;
    std::array<Line, 5> lines_;
    std::uint64_t position_ = 0;
};

TEST_CASE("the latest calls read back whole and in order, repeats or not") {
    unsigned seed = 0;
    for (const unsigned rarity : {2U, 30U, 100'000U}) {
        for (const std::size_t calls : {50U, 5'000U, 70'000U}) {
            Program program(++seed);
            for (std::size_t call = 1; call < calls; ++call) {
                program.call(rarity, call % 7 == 0 ? format::Result::failed : format::Result::succeeded);
            }
            program.call(rarity, format::Result::not_returned);
            REQUIRE(program.repeats > calls / 4);

            const model::Run run = read_run(host_file({program.rank.snapshot()}));
            const std::vector<model::Entry>& ring = run.jobs.at(0).processes.at(0).history().ring;
            REQUIRE(ring.size() >= std::min<std::size_t>(calls, rarity == 2 ? 500 : 3000));
            std::size_t serial = calls - ring.size();
            for (const model::Entry& entry : ring) {
                REQUIRE(Made{entry.bytes, entry.position, entry.result, entry.text} == program.made[serial]);
                REQUIRE(entry.serial == ++serial);
            }
        }
    }
}

}  // namespace
}  // namespace rollcall::simulated
