#pragma once

#include "anygemm/anygemm.h"
#include "anygemm/context.hpp"

namespace anygemm::c_api {

/// The process-wide context if `given` is null.
ANYGEMM_API const Context& context_of(const anygemm_context* given);

}  // namespace anygemm::c_api
