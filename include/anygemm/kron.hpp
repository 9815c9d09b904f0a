// The structured operand A = kron(v^T, P), that is A(i, p + j cols(P)) = P(i, p) v(j).
#pragma once

#include <complex>
#include <type_traits>

#include "anygemm/call.hpp"
#include "anygemm/context.hpp"
#include "anygemm/export.h"
#include "anygemm/view.hpp"

namespace anygemm {

struct AnyKron {
  Matrix v;  ///< One row or one column.
  Matrix p;
};

/// C = alpha A B + beta C. It contracts v with B first, so the work falls by the length of v.
/// For float, double and the complex types, without batches.
ANYGEMM_API Report gemm(const Context& context, std::complex<double> alpha, const AnyKron& a, const Matrix& b,
                        std::complex<double> beta, const Matrix& c, const CallOptions& call = {});

template <class T>
struct Kron {
  AnyKron factors;
};

template <class V, class P>
Kron<std::remove_const_t<P>> kron(const View<V>& v, const View<P>& p) {
  static_assert(type_of<V>() == type_of<P>(), "v and P must have the same scalar type");
  return {{v.matrix(), p.matrix()}};
}

template <class T, class B>
Report gemm(const Context& context, std::type_identity_t<T> alpha, const Kron<T>& a, const View<B>& b,
            std::type_identity_t<T> beta, const View<T>& c, const CallOptions& call = {}) {
  static_assert(type_of<T>() == type_of<B>(), "A and B must have the same scalar type");
  return gemm(context, std::complex<double>(alpha), a.factors, b.matrix(), std::complex<double>(beta), c.matrix(),
              call);
}

}  // namespace anygemm
