// The small operations that a loop of products needs, so that its data can stay on the device.
//
// They run where their result lies, or for `sum` its operand, take any kind of memory and honour open regions. `copy`
// takes every scalar type; the others take the types that C can have.
#pragma once

#include <complex>
#include <type_traits>

#include "anygemm/call.hpp"
#include "anygemm/context.hpp"
#include "anygemm/export.h"
#include "anygemm/view.hpp"

namespace anygemm {

ANYGEMM_API void fill(const Context& context, std::complex<double> value, const Matrix& c,
                      const CallOptions& call = {});
ANYGEMM_API void copy(const Context& context, const Matrix& a, const Matrix& c, const CallOptions& call = {});
/// C = alpha A + beta C. A may be C itself, but no other view of C's elements. A zero factor's matrix is not read.
ANYGEMM_API void add(const Context& context, std::complex<double> alpha, const Matrix& a, std::complex<double> beta,
                     const Matrix& c, const CallOptions& call = {});
/// The sum of all entries, in double precision and in a fixed order. It always waits.
ANYGEMM_API std::complex<double> sum(const Context& context, const Matrix& a, const CallOptions& call = {});

template <class T>
void fill(const Context& context, std::type_identity_t<T> value, const View<T>& c, const CallOptions& call = {}) {
  static_assert(!std::is_const_v<T>, "C must be writable");
  fill(context, std::complex<double>(value), c.matrix(), call);
}

template <class A, class T>
void copy(const Context& context, const View<A>& a, const View<T>& c, const CallOptions& call = {}) {
  static_assert(std::is_same_v<std::remove_const_t<A>, T>, "C must be writable and of A's type");
  copy(context, a.matrix(), c.matrix(), call);
}

template <class A, class T>
void add(const Context& context, std::type_identity_t<T> alpha, const View<A>& a, std::type_identity_t<T> beta,
         const View<T>& c, const CallOptions& call = {}) {
  static_assert(std::is_same_v<std::remove_const_t<A>, T>, "C must be writable and of A's type");
  add(context, std::complex<double>(alpha), a.matrix(), std::complex<double>(beta), c.matrix(), call);
}

/// A double, or a complex double for complex entries.
template <class T>
auto sum(const Context& context, const View<T>& a, const CallOptions& call = {}) {
  const std::complex<double> total = sum(context, a.matrix(), call);
  if constexpr (std::is_arithmetic_v<T>)
    return total.real();
  else
    return total;
}

}  // namespace anygemm
