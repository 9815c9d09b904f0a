// The drop-ins' way to the engine. libanygemm.so is loaded on first need, into a local scope.
#pragma once

#include <optional>

#include "dropin/call.hpp"
#include "dropin/ledger.hpp"

namespace anygemm::dropin {

/// Whether this thread is inside `serve`. What arrives then is the engine's own call, and must be passed on uncounted.
ANYGEMM_API bool inside_engine() noexcept;

struct Venue {
  std::optional<int> device = {};    ///< The index of the GPU to use, whatever ANYGEMM_DEVICES says.
  std::optional<void*> stream = {};  ///< Of that device.
};

/// Runs `call` in the engine and notes it in the ledger. Returns null when it is done; or else why it is not, in words
/// that never expire, and then the result is untouched and the caller passes the call on. A failure that has spoilt
/// the result ends the process with its message, since no BLAS has a way to report it.
ANYGEMM_API const char* serve(Interface interface, const Call& call, const Venue& venue = {}) noexcept;

}  // namespace anygemm::dropin
