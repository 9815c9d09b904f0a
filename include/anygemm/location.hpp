#pragma once

namespace anygemm {

/// Memory from a stream-ordered pool counts as `device`.
enum class Memory { pageable, pinned, managed, device };

struct Location {
  Memory memory = Memory::pageable;
  int device = 0;  ///< The owner's index, for `device` and `managed`.

  [[nodiscard]] bool on_host() const { return memory == Memory::pageable || memory == Memory::pinned; }
};

}  // namespace anygemm
