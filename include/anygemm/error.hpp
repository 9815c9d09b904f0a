#pragma once

#include <stdexcept>
#include <string>

#include "anygemm/export.h"

namespace anygemm {

/// Why a call failed. C is untouched unless the status is `device_failure`, `callback_failed` or `wrong_result`.
enum class Status {
  invalid_argument = 1,  ///< Shapes, types, pointers or overlap.
  invalid_setting,       ///< An option or an ANYGEMM_* variable.
  no_device,             ///< The selector matches nothing usable.
  out_of_memory,         ///< Not even the smallest workspace could be had.
  device_failure,        ///< The driver or the vendor's library reported an error.
  callback_failed,       ///< A generated operand's callback threw an `Error`; other exceptions pass through unchanged.
  not_present,           ///< An array is in no open region, or only partly.
  wrong_result,          ///< The check that ANYGEMM_VERIFY asks for failed.
};

class ANYGEMM_API Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Status status() const noexcept { return status_; }

 private:
  Status status_;
};

}  // namespace anygemm
