// The table of threads, and each one's room for the requests that it waits for.
#pragma once

#include <span>

#include "format/log.h"
#include "recorder/pool.h"

namespace rollcall {

class Threads {
  public:
    explicit Threads(format::Header& header)
        : header_(header),
          pool_(header, format::threads),
          awaited_(format::table<std::uint64_t>(header, format::awaited).data()) {}

    // Null if the table is full.
    format::Thread* add(std::int32_t tid);
    void remove(format::Thread& thread);
    [[nodiscard]] std::span<format::Thread> all() const { return pool_.used(); }
    // Listed or not.
    [[nodiscard]] std::size_t live() const { return pool_.capacity() - pool_.room() + header_.unlisted_threads; }

    // Null if there is no room for so many.
    [[gnu::always_inline]] std::uint64_t* awaited(format::Thread& thread, std::size_t count) {
        return count <= thread.most_awaited || widen(thread, count) ? awaited_ + thread.first_awaited : nullptr;
    }
    // Whether a thread other than `self` is inside a wait for this request.
    [[nodiscard]] bool another_awaits(const format::Thread& self, std::uint64_t request) const;

  private:
    bool widen(format::Thread& thread, std::size_t count);

    format::Header& header_;
    Pool<format::Thread> pool_;
    std::uint64_t* awaited_;
};

}  // namespace rollcall
