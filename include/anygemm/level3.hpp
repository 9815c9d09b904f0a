// The level-3 routines on triangles, for float, double and the complex types, without batches. Operands may lie in any
// memory, and nearly all the work of a large call goes through `gemm`. Each throws `Error`.
#pragma once

#include <complex>
#include <concepts>
#include <type_traits>

#include "anygemm/call.hpp"
#include "anygemm/context.hpp"
#include "anygemm/export.h"
#include "anygemm/triangle.hpp"

namespace anygemm {

enum class Side { left, right };

/// One triangle of C = alpha A B + beta C.
ANYGEMM_API Report gemmt(const Context& context, std::complex<double> alpha, const Matrix& a, const Matrix& b,
                         std::complex<double> beta, const AnyTriangle& c, const CallOptions& call = {});
/// One triangle of C = alpha A A^T + beta C.
ANYGEMM_API Report syrk(const Context& context, std::complex<double> alpha, const Matrix& a, std::complex<double> beta,
                        const AnyTriangle& c, const CallOptions& call = {});
/// One triangle of C = alpha A A^H + beta C. The imaginary parts of the diagonal are not read, and become zero.
ANYGEMM_API Report herk(const Context& context, double alpha, const Matrix& a, double beta, const AnyTriangle& c,
                        const CallOptions& call = {});
/// Overwrites B with the X that solves A X = alpha B, or on the right X A = alpha B.
ANYGEMM_API Report trsm(const Context& context, Side side, std::complex<double> alpha, const AnyTriangle& a,
                        const Matrix& b, const CallOptions& call = {});

/// An input's scalar type, for a writable result of type `T`.
template <class X, class T>
concept InputFor = std::same_as<std::remove_const_t<X>, T>;

template <class T, InputFor<T> A, InputFor<T> B>
Report gemmt(const Context& context, std::type_identity_t<T> alpha, const View<A>& a, const View<B>& b,
             std::type_identity_t<T> beta, const Triangle<T>& c, const CallOptions& call = {}) {
  return gemmt(context, std::complex<double>(alpha), a.matrix(), b.matrix(), std::complex<double>(beta), c.any, call);
}

template <class T, InputFor<T> A>
Report syrk(const Context& context, std::type_identity_t<T> alpha, const View<A>& a, std::type_identity_t<T> beta,
            const Triangle<T>& c, const CallOptions& call = {}) {
  return syrk(context, std::complex<double>(alpha), a.matrix(), std::complex<double>(beta), c.any, call);
}

template <class T, InputFor<T> A>
Report herk(const Context& context, double alpha, const View<A>& a, double beta, const Triangle<T>& c,
            const CallOptions& call = {}) {
  return herk(context, alpha, a.matrix(), beta, c.any, call);
}

template <class T, InputFor<T> A>
Report trsm(const Context& context, Side side, std::type_identity_t<T> alpha, const Triangle<A>& a, const View<T>& b,
            const CallOptions& call = {}) {
  return trsm(context, side, std::complex<double>(alpha), a.any, b.matrix(), call);
}

}  // namespace anygemm
