#include "api/c/status.hpp"

#include <array>
#include <cstdio>
#include <exception>
#include <new>

#include "anygemm/error.hpp"

namespace anygemm::c_api {
namespace {

static_assert(static_cast<int>(Status::invalid_argument) == ANYGEMM_INVALID_ARGUMENT);
static_assert(static_cast<int>(Status::wrong_result) == ANYGEMM_WRONG_RESULT);

/// Of fixed size, so that recording a failure cannot fail.
thread_local std::array<char, 4096> message;

anygemm_status fail(anygemm_status status, const char* cause) noexcept {
  std::snprintf(message.data(), message.size(), "%s", cause);
  return status;
}

}  // namespace

anygemm_status success() noexcept {
  message.front() = '\0';
  return ANYGEMM_SUCCESS;
}

anygemm_status current_failure() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return fail(static_cast<anygemm_status>(error.status()), error.what());
  } catch (const std::bad_alloc&) {
    return fail(ANYGEMM_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return fail(ANYGEMM_INTERNAL_ERROR, error.what());
  } catch (...) {
    return fail(ANYGEMM_INTERNAL_ERROR, "an exception of unknown type");
  }
}

}  // namespace anygemm::c_api

const char* anygemm_error_message() { return anygemm::c_api::message.data(); }
