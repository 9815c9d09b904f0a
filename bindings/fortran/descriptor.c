// Only C may ask for the type and the strides of an assumed-type, assumed-rank argument.
#include <ISO_Fortran_binding.h>

#include "anygemm/anygemm.h"

/// Returns the type of `x`, or 0 for one that the BLAS lacks. `extents` and `strides`, in bytes, get its rank's
/// entries.
// NOLINTNEXTLINE(misc-use-internal-linkage): sections.f90 declares it.
anygemm_type anygemm_fortran_describe(const CFI_cdesc_t* x, void** first, int64_t* element_bytes, int64_t* extents,
                                      int64_t* strides) {
  *first = x->base_addr;
  *element_bytes = (int64_t)x->elem_len;
  for (int i = 0; i < x->rank; ++i) {
    extents[i] = x->dim[i].extent;
    strides[i] = x->dim[i].sm;
  }
  switch (x->type) {
    case CFI_type_float: return ANYGEMM_FLOAT32;
    case CFI_type_double: return ANYGEMM_FLOAT64;
    case CFI_type_float_Complex: return ANYGEMM_COMPLEX64;
    case CFI_type_double_Complex: return ANYGEMM_COMPLEX128;
    default: return 0;
  }
}
