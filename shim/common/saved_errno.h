// Keeps rollcall's own system calls from changing the program's errno.
#pragma once

#include <cerrno>

namespace rollcall {

class SavedErrno {
  public:
    SavedErrno() = default;
    ~SavedErrno() { errno = value_; }
    SavedErrno(const SavedErrno&) = delete;
    SavedErrno& operator=(const SavedErrno&) = delete;

  private:
    int value_ = errno;
};

}  // namespace rollcall
