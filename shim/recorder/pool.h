// Hands out the entries of one of the log's tables, and takes them back.
#pragma once

#include <memory>
#include <span>

#include "format/log.h"

namespace rollcall {

// Returned entries are reused first, which keeps the used part of the table, and so a snapshot, small.
template <class T>
class Pool {
  public:
    Pool(format::Header& header, format::Section section)
        : table_(format::table<T>(header, section)),
          used_(header.sections[section].used),
          free_(new T*[table_.size()]) {}

    // Null if the table is full.
    [[gnu::always_inline]] T* take() {
        if (free_count_ > 0) [[likely]] {
            return free_[--free_count_];
        }
        if (used_ == table_.size()) return nullptr;
        format::publish(used_, used_ + 1);
        return &table_[used_ - 1];
    }
    void give_back(T& entry) { free_[free_count_++] = &entry; }

    [[nodiscard]] std::size_t index(const T& entry) const { return static_cast<std::size_t>(&entry - table_.data()); }
    [[nodiscard]] std::span<T> used() const { return table_.first(used_); }
    [[nodiscard]] std::size_t capacity() const { return table_.size(); }
    [[nodiscard]] std::size_t room() const { return table_.size() - used_ + free_count_; }

  private:
    std::span<T> table_;
    std::uint64_t& used_;
    std::unique_ptr<T*[]> free_;
    std::size_t free_count_ = 0;
};

}  // namespace rollcall
