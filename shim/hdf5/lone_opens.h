// Follows the files that a rank opens for itself, in case another rank takes the same file for its own.
#pragma once

#include <sys/stat.h>

#include "hdf5/objects.h"

namespace rollcall::hdf5 {

// It is made before the call, to see what was there.
class LoneOpening {
  public:
    LoneOpening(const File& file, bool creates);
    void succeeded(const format::Record& call, File& file) const;

  private:
    bool wanted_ = false;
    bool writes_ = false;
    bool creates_;
    struct stat before_{};
};

void note_lone_close(const File& file);

}  // namespace rollcall::hdf5
