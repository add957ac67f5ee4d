// Keeps the calls that broke a rule, and whether MPI refused them.
#pragma once

#include "format/log.h"
#include "recorder/pool.h"

namespace rollcall {

class Mistakes {
  public:
    explicit Mistakes(format::Header& header) : header_(header), pool_(header, format::mistakes) {}

    // The newest always finds a place, since the process may end in that call.
    void add(const format::Mistake& mistake);
    void mark_failed(const format::Record& call);

  private:
    format::Mistake& place_for(const format::Mistake& mistake);

    format::Header& header_;
    Pool<format::Mistake> pool_;
};

}  // namespace rollcall
