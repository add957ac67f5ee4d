// Writes the run of a hung job, 64 ranks a host, in which one rank made another call: many_ranks FOLDER RANKS.
#include "../unit/simulated.h"

int main(int argc, char** argv) {
    using namespace rollcall;
    if (argc != 3) return 2;
    constexpr std::int32_t per_host = 64;
    const std::int32_t size = std::stoi(argv[2]);
    const std::int32_t culprit = size / 3;
    simulated::Rank usual(0, size);
    simulated::Rank odd(culprit, size);
    for (simulated::Rank* rank : {&usual, &odd}) {
        for (int step = 0; step < 10'000; ++step)
            rank->make({step % 2 == 0 ? Call::Bcast : Call::Scan, 10 + step % 20});
        rank->enter({rank == &odd ? Call::Barrier : Call::Allreduce, rank == &odd ? 41 : 40});
        rank->stall();
    }
    // Each exchanges with six neighbours, as on a grid.
    constexpr std::array offsets{-4096, -64, -1, 1, 64, 4096};
    for (simulated::Rank* rank : {&usual, &odd}) {
        for (std::int32_t peer = 0; peer < std::ssize(offsets); ++peer) {
            format::Channel& channel = rank->recorder->hold()->scopes.channel(*rank->world, peer, 0);
            channel.sent = channel.received = 10'000;
        }
    }

    const load::RunFolder folder(argv[1]);
    folder.create();
    for (std::int32_t first = 0; first < size; first += per_host) {
        std::vector<std::string> snapshots;
        for (std::int32_t number = first; number < std::min(first + per_host, size); ++number) {
            simulated::Rank& rank = number == culprit ? odd : usual;
            rank.become(number);
            for (std::size_t at = 0; at < offsets.size(); ++at) {
                format::table<format::Channel>(rank.header(), format::channels)[at].peer =
                    (number + offsets[at] % size + size) % size;
            }
            snapshots.push_back(rank.snapshot({.ring_slots = 128}));
        }
        folder.write("0.host" + std::to_string(first / per_host) + ".1.log", simulated::host_file(snapshots));
    }
    return 0;
}
