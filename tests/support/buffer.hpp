#pragma once

#include <array>
#include <cstddef>

#include "core/device.hpp"

namespace anygemm::test {

inline constexpr Index kKiB = 1024;
inline constexpr Index kMiB = 1024 * kKiB;
inline constexpr std::array kMemories = {Memory::device, Memory::managed, Memory::pinned, Memory::pageable};

const char* name_of(Memory memory);

/// Memory of one kind. On a GPU, where allocating is slow, it is reused; elsewhere it has its exact size, so that
/// the simulator and the sanitizers see an overrun.
class Buffer {
 public:
  /// `owner` is the device under test unless given.
  Buffer(Memory memory, Index bytes, Device* owner = nullptr);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(allocation_.get()); }
  [[nodiscard]] Memory memory() const { return memory_; }
  [[nodiscard]] Index bytes() const { return bytes_; }

  /// The CPU itself reads and writes all memory that it can reach, as an application would. Both wait.
  void write(const void* from) const;
  void read(void* to, Index offset, Index bytes) const;

  /// Must come before the driver shuts down.
  static void free_spares();

 private:
  void copy(void* to, const void* from, Index bytes) const;
  [[nodiscard]] bool is_reused() const;
  [[nodiscard]] Device& device() const;

  Memory memory_;
  Index bytes_;
  Device* owner_;
  Allocation allocation_;
};

}  // namespace anygemm::test
