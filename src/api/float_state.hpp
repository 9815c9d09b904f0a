#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace anygemm {

/// Gives a call round-to-nearest, gradual underflow and no traps, and hands the caller's modes and flags back after it.
class DefaultFloatState {
 public:
  DefaultFloatState(const DefaultFloatState&) = delete;
  DefaultFloatState& operator=(const DefaultFloatState&) = delete;

#ifdef __x86_64__
  // No float or double uses the x87 unit, and saving its state would take half the time of a small call.
  DefaultFloatState() { _mm_setcsr(_MM_MASK_MASK | (saved_ & _MM_EXCEPT_MASK)); }
  ~DefaultFloatState() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#else
  DefaultFloatState() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatState() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace anygemm
