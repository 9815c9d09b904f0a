#pragma once

namespace anygemm::dropin {

/// Whether `address` lies where no GPU's memory ever can: in the program's image, the brk heap or this thread's stack.
/// It takes a few nanoseconds and no lock.
bool is_surely_host(const void* address) noexcept;

}  // namespace anygemm::dropin
