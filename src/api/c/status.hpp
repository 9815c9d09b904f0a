// Exceptions end here, as a status and a message.
#pragma once

#include "anygemm/anygemm.h"

namespace anygemm::c_api {

/// These two also set the calling thread's message.
ANYGEMM_API anygemm_status success() noexcept;
ANYGEMM_API anygemm_status current_failure() noexcept;

template <class Body>
anygemm_status guarded(const Body& body) noexcept {
  try {
    body();
    return success();
  } catch (...) {
    return current_failure();
  }
}

}  // namespace anygemm::c_api
