// Hands out the entries of one of the log's tables, and takes them back.
#pragma once

#include <span>
#include <vector>

#include "format/log.h"

namespace rollcall {

// Returned entries are reused first, which keeps the used part of the table, and so a snapshot, small.
template <class T>
class Pool {
  public:
    Pool(format::Header& header, format::Section section)
        : table_(format::table<T>(header, section)), used_(header.sections[section].used) {
        free_.reserve(table_.size());
    }

    // Null if the table is full.
    T* take() {
        if (!free_.empty()) {
            T* entry = free_.back();
            free_.pop_back();
            return entry;
        }
        if (used_ == table_.size()) return nullptr;
        format::publish(used_, used_ + 1);
        return &table_[used_ - 1];
    }
    void give_back(T& entry) { free_.push_back(&entry); }

    [[nodiscard]] std::size_t index(const T& entry) const { return static_cast<std::size_t>(&entry - table_.data()); }
    [[nodiscard]] std::span<T> used() const { return table_.first(used_); }
    [[nodiscard]] std::size_t capacity() const { return table_.size(); }
    [[nodiscard]] std::size_t room() const { return table_.size() - used_ + free_.size(); }

  private:
    std::span<T> table_;
    std::uint64_t& used_;
    std::vector<T*> free_;
};

}  // namespace rollcall
