// What the unit tests share.
#pragma once

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cstdint>
#include <string>

#include "anygemm/error.hpp"

namespace anygemm {

/// Whether `call` throws an `Error` of this status with `cause` in its message.
template <class Call>
testing::AssertionResult fails_with(Status status, const std::string& cause, const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.status() == status && std::string(error.what()).contains(cause)) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "status " << static_cast<int>(error.status()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// Inside a property: any value from `least` to `most`, from the first case on.
inline std::int64_t pick(std::int64_t least, std::int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

}  // namespace anygemm
