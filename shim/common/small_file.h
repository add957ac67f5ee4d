// Descriptors and /proc files, without the iostreams that a preloaded library should not carry.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <string>
#include <utility>

namespace rollcall {

class Descriptor {
  public:
    explicit Descriptor(int number = -1) : number_(number) {}
    ~Descriptor() {
        if (number_ >= 0) close(number_);
    }
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }

    [[nodiscard]] int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

  private:
    int number_;
};

// Up to a mebibyte of it; empty if it cannot be read.
inline std::string read_small_file(const std::string& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    std::string text;
    std::array<char, 4096> block{};
    while (text.size() < (1U << 20U)) {
        const ssize_t size = read(file.get(), block.data(), block.size());
        if (size <= 0) break;
        text.append(block.data(), size);
    }
    return text;
}

}  // namespace rollcall
