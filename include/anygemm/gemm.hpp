#pragma once

#include <complex>
#include <type_traits>

#include "anygemm/call.hpp"
#include "anygemm/context.hpp"
#include "anygemm/export.h"
#include "anygemm/generated.hpp"
#include "anygemm/operand.hpp"
#include "anygemm/view.hpp"

namespace anygemm {

/// C = alpha A B + beta C, for scalar types known only at run time. Alpha and beta are rounded to C's type.
/// A or B may be a single matrix where C is a batch. Throws `Error`.
ANYGEMM_API Report gemm(const Context& context, std::complex<double> alpha, const Operand& a, const Operand& b,
                        std::complex<double> beta, const Matrix& c, const CallOptions& call = {});

template <class T>
Operand operand_of(const View<T>& stored) {
  return stored.matrix();
}
template <class T>
Operand operand_of(const Generated<T>& generated) {
  return generated.operand();
}

/// A `View` or a `Generated`.
template <class X>
concept Input = requires(const X& x) { operand_of(x); };

/// C = alpha A B + beta C, with operands in any kind of memory.
template <Input A, Input B, class C>
Report gemm(const Context& context, std::type_identity_t<C> alpha, const A& a, const B& b, std::type_identity_t<C> beta,
            const View<C>& c, const CallOptions& call = {}) {
  constexpr Type kInput = type_of<typename A::value_type>();
  static_assert(!std::is_const_v<C>, "C must be writable");
  static_assert(kInput == type_of<typename B::value_type>(), "A and B must have the same scalar type");
  static_assert(kInput != Type::i32 && type_of<C>() == output_of(kInput),
                "C must have the type of A and B; float for half and bfloat16; int32_t for int8_t");
  return gemm(context, std::complex<double>(alpha), operand_of(a), operand_of(b), std::complex<double>(beta),
              c.matrix(), call);
}

}  // namespace anygemm
