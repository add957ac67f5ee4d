// Keeps the facts that must outlive the ring: failures, hazards and the slowest reads.
#pragma once

#include <string_view>

#include "format/log.h"
#include "recorder/pool.h"

namespace rollcall {

class Incidents {
  public:
    explicit Incidents(format::Header& header) : pool_(header, format::incidents) {}

    // Each kind has a share of the table, in which the newest (or slowest) stay.
    void add(format::IncidentKind kind, const format::Record& during, std::string_view text = {},
             format::PathIndex origin = format::PathIndex::unknown, std::int64_t value = 0, std::uint64_t subject = 0);

    // An open has succeeded on a path or a file where one failed before, as in a loop that retries.
    void mark_recovered(const format::Record& record, std::uint64_t subject);
    // The program has made up for the call with this serial.
    void mark_recovered(std::uint64_t serial);

  private:
    Pool<format::Incident> pool_;
};

}  // namespace rollcall
