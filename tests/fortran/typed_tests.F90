! The same tests for each type. A real type's CONJUGATE changes nothing, and its NUMBER drops the imaginary part.

module float32_tests
  use, intrinsic :: iso_fortran_env, only: wp => real32
#define FIELD real
#define NUMBER(re, im) real(re + 0*(im), wp)
#define CONJUGATE(x) (x)
#include "typed_tests.inc"
end module

module float64_tests
  use, intrinsic :: iso_fortran_env, only: wp => real64
#define FIELD real
#define NUMBER(re, im) real(re + 0*(im), wp)
#define CONJUGATE(x) (x)
#include "typed_tests.inc"
end module

module complex64_tests
  use, intrinsic :: iso_fortran_env, only: wp => real32
#define FIELD complex
#define NUMBER(re, im) cmplx(re, im, wp)
#define CONJUGATE(x) conjg(x)
#include "typed_tests.inc"
end module

module complex128_tests
  use, intrinsic :: iso_fortran_env, only: wp => real64
#define FIELD complex
#define NUMBER(re, im) cmplx(re, im, wp)
#define CONJUGATE(x) conjg(x)
#include "typed_tests.inc"
end module
