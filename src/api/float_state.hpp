#pragma once

#include <cfenv>

namespace anygemm {

/// Gives a call round-to-nearest, gradual underflow and no traps, and hands the caller's modes and flags back after it.
class DefaultFloatState {
 public:
  DefaultFloatState() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatState(const DefaultFloatState&) = delete;
  DefaultFloatState& operator=(const DefaultFloatState&) = delete;
  ~DefaultFloatState() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace anygemm
