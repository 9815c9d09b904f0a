// What the drop-ins saw, for the report that ANYGEMM_REPORT names. Safe to use from many threads.
#pragma once

#include <cstdint>

#include "dropin/call.hpp"

namespace anygemm::dropin {

enum class Interface : std::uint8_t { blas, cublas, scalapack };

/// Whether a report was asked for. Without one, nothing else here need be called.
ANYGEMM_API bool keeps_ledger() noexcept;
/// Whether every call must go to the application's own library, whatever else is set.
ANYGEMM_API bool is_dry_run() noexcept;

/// Counts the host operands that `call` would have copied if this were no dry run.
ANYGEMM_API void note_dry_run(const Call& call) noexcept;

/// The operands that a call did not have to copy, because they lie on a device or a region holds them there.
struct Resident {
  bool a = false;
  bool b = false;
  bool c = false;
};

/// Counts a call that the engine ran. If it staged any bytes, the operands that are not `resident` count as copied.
ANYGEMM_API void note_served(Interface interface, const Call& call, const anygemm_report& report, double seconds,
                             Resident resident = {}) noexcept;

/// Keeps the message of a call that failed, for example in the check of ANYGEMM_VERIFY. The report has it even
/// if the process then aborts.
ANYGEMM_API void note_failure(anygemm_status status, const char* message) noexcept;

}  // namespace anygemm::dropin
