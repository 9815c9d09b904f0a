#pragma once

#include <cstdint>

namespace anygemm {

/// A hash of integers and enumerators, the same in every process.
class Digest {
 public:
  /// A product carries a difference only upwards, so the halves are folded too.
  Digest& add(auto... words) {
    ((value_ = (value_ ^ static_cast<std::uint64_t>(words)) * 0x9e37'79b9'7f4a'7c15, value_ ^= value_ >> 32), ...);
    return *this;
  }
  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 1;
};

}  // namespace anygemm
