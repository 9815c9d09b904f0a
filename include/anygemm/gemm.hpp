#pragma once

#include <complex>
#include <type_traits>

#include "anygemm/call.hpp"
#include "anygemm/context.hpp"
#include "anygemm/export.h"
#include "anygemm/view.hpp"

namespace anygemm {

/// C = alpha A B + beta C, for scalar types known only at run time. Alpha and beta are rounded to C's type.
/// A or B may be a single matrix where C is a batch. Throws `Error`.
ANYGEMM_API Report gemm(const Context& context, std::complex<double> alpha, const Matrix& a, const Matrix& b,
                        std::complex<double> beta, const Matrix& c, const CallOptions& call = {});

/// C = alpha A B + beta C, with operands in any kind of memory.
template <class A, class B, class C>
Report gemm(const Context& context, std::type_identity_t<C> alpha, const View<A>& a, const View<B>& b,
            std::type_identity_t<C> beta, const View<C>& c, const CallOptions& call = {}) {
  static_assert(!std::is_const_v<C>, "C must be writable");
  static_assert(type_of<A>() == type_of<B>(), "A and B must have the same scalar type");
  static_assert(type_of<A>() != Type::i32 && type_of<C>() == output_of(type_of<A>()),
                "C must have the type of A and B; float for half and bfloat16; int32_t for int8_t");
  return gemm(context, std::complex<double>(alpha), a.matrix(), b.matrix(), std::complex<double>(beta), c.matrix(),
              call);
}

}  // namespace anygemm
