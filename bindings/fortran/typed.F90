! The procedures that need to know the type of an array, once for each type. Their generic names merge where the
! modules are used together.

module anygemm_typed_float32
#define FIELD real
#define PRECISION c_float
#include "typed.inc"
end module

module anygemm_typed_float64
#define FIELD real
#define PRECISION c_double
#include "typed.inc"
end module

module anygemm_typed_complex64
#define FIELD complex
#define PRECISION c_float
#include "typed.inc"
end module

module anygemm_typed_complex128
#define FIELD complex
#define PRECISION c_double
#include "typed.inc"
end module
