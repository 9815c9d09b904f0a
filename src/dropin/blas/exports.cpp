// The names under which programs call the BLAS.
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "dropin/blas/arguments.hpp"
#include "dropin/blas/dispatch.hpp"
#include "dropin/blas/likeness.hpp"
#include "dropin/blas/symbol.hpp"

namespace anygemm::dropin::blas {
namespace {

template <class Routine>
struct Fortran {
  static Call read(Reader& in, auto... arguments) { return Routine::read(in, arguments...); }

  /// C callers leave out the hidden lengths of the letters, but a BLAS written in Fortran may rely on them.
  template <class... Arguments>
  static void invoke(void* routine, Arguments... arguments) {
    using Length = std::size_t;
    reinterpret_cast<void (*)(Arguments..., Length, Length, Length, Length)>(routine)(arguments..., 1, 1, 1, 1);
  }
};

template <class Routine>
struct Cblas {
  static Call read(Reader& in, int layout, auto... arguments) {
    in.layout(layout);
    return Routine::read(in, arguments...);
  }

  template <class... Arguments>
  static void invoke(void* routine, Arguments... arguments) {
    reinterpret_cast<void (*)(Arguments...)>(routine)(arguments...);
  }
};

/// A symbol that travels in a floating-point register. The routine's own arguments then stay where they came, most of
/// them on the stack, and an exported function is only a jump.
class Rider {
 public:
  explicit Rider(Symbol& symbol) : bits_(std::bit_cast<double>(&symbol)) {}
  Symbol* operator->() const { return std::bit_cast<Symbol*>(bits_); }

 private:
  double bits_;
};

/// An invalid call is left to the application's BLAS, which reports it in its own way, or may even accept it. Its
/// handler need not return, so nothing here is left to be undone.
template <class Convention>
[[gnu::noinline]] void look_closely(Rider symbol, auto... arguments) {
  const Symbol::Binding& binding = symbol->binding();
  Reader in(binding);
  const Call call = Convention::read(in, arguments...);
  const auto own = [&] { Convention::invoke(binding.own, arguments...); };
  if (in.first_bad() != 0) return binding.own != nullptr ? own() : symbol->reject(in.first_bad());
  if (Line* line = dispatch(call, OwnRoutine(binding.own != nullptr ? &own : nullptr)))
    Likeness(binding, call, arguments...).set_precedent(*line, shape_of(call).volume());
}

/// Short cuts for the calls that the gate turns away. Of each `read`, only what is used remains.
template <class Convention>
[[gnu::noinline, gnu::flatten]] void stand_in(Rider symbol, auto... arguments) {
  const Symbol::Binding& binding = symbol->binding();
  Reader in(binding);
  const auto arrays_are_on_host = [&] {
    const Call call = Convention::read(in, arguments...);
    return are_surely_on_host(call.a.data, call.b.data, call.c.data);
  };
  const bool on_host = !may_meet_gpu_memory() || arrays_are_on_host();
  if (on_host && this_threads_page != nullptr) {
    if (!is_nested() && Likeness(binding, Convention::read(in, arguments...), arguments...).counts_by_precedent()) {
      const InsideOwnBlas inside;
      return Convention::invoke(binding.own, arguments...);
    }
  } else if (const Policy& policy = process_policy(); on_host && binding.own != nullptr && !policy.reads_all) {
    if (policy.gate.turns_away(Convention::read(in, arguments...)) != nullptr)
      return Convention::invoke(binding.own, arguments...);
  }
  look_closely<Convention>(symbol, arguments...);
  std::atomic_signal_fence(std::memory_order_seq_cst);  // To end in a jump, GCC would first copy every argument.
}

using Address = const void*;

/// The registers in which a function returns a number of either kind.
struct Returned {
  std::int64_t integer;
  double real;
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, misc-use-internal-linkage)

// Parameter lists; without the types, argument lists.
#define LIST_Gemm(Flag, Size, Scalar, Array)                                                                     \
  Flag op_a, Flag op_b, Size m, Size n, Size k, Scalar alpha, Array a, Size lda, Array b, Size ldb, Scalar beta, \
      Array c, Size ldc
#define LIST_Gemmt(Flag, Size, Scalar, Array)                                                                       \
  Flag uplo, Flag op_a, Flag op_b, Size n, Size k, Scalar alpha, Array a, Size lda, Array b, Size ldb, Scalar beta, \
      Array c, Size ldc
#define LIST_Syrk(Flag, Size, Scalar, Array) \
  Flag uplo, Flag op, Size n, Size k, Scalar alpha, Array a, Size lda, Scalar beta, Array c, Size ldc
#define LIST_Herk LIST_Syrk
#define LIST_Trsm(Flag, Size, Scalar, Array) \
  Flag side, Flag uplo, Flag op, Flag diag, Size m, Size n, Scalar alpha, Array a, Size lda, Array b, Size ldb

#define FORTRAN(prefix, stem, suffix, Routine)                                                           \
  ANYGEMM_API void prefix##stem##suffix(LIST_##Routine(const char*, const Integer*, Address, Address)) { \
    static constinit Symbol symbol(#prefix, #stem, #suffix);                                             \
    stand_in<Fortran<Routine>>(Rider(symbol), LIST_##Routine(, , , ));                                   \
  }

// A program may have a `dgemm` of its own, with any parameters. It gets every register that could hold one.
#define LIST_Reals(Real) Real x0, Real x1, Real x2, Real x3, Real x4, Real x5, Real x6, Real x7
#define BARE(stem, Routine)                                                                                      \
  ANYGEMM_API Returned stem(LIST_##Routine(const char*, const Integer*, Address, Address), LIST_Reals(double)) { \
    static constinit Symbol symbol("", #stem, "");                                                               \
    if (symbol.binding().namesake)                                                                               \
      return reinterpret_cast<decltype(&stem)>(symbol.binding().own)(LIST_##Routine(, , , ), LIST_Reals());      \
    stand_in<Fortran<Routine>>(Rider(symbol), LIST_##Routine(, , , ));                                           \
    return {};                                                                                                   \
  }

#define CBLAS(prefix, stem, suffix, Routine, Scalar)                                                      \
  ANYGEMM_API void prefix##stem##suffix(int layout, LIST_##Routine(int, std::int64_t, Scalar, Address)) { \
    static constinit Symbol symbol(#prefix, #stem, #suffix);                                              \
    stand_in<Cblas<Routine>>(Rider(symbol), layout, LIST_##Routine(, , , ));                              \
  }

// Plain; OpenBLAS's with 64-bit integers; Netlib's and MKL's with 64-bit integers; those of NumPy's and SciPy's wheels.
#define ALL_NAMES(stem, Routine, Scalar)       \
  FORTRAN(, stem, _, Routine)                  \
  BARE(stem, Routine)                          \
  CBLAS(cblas_, stem, , Routine, Scalar)       \
  FORTRAN(, stem, _64_, Routine)               \
  CBLAS(cblas_, stem, 64_, Routine, Scalar)    \
  FORTRAN(, stem, _64, Routine)                \
  CBLAS(cblas_, stem, _64, Routine, Scalar)    \
  FORTRAN(scipy_, stem, _, Routine)            \
  FORTRAN(scipy_, stem, _64_, Routine)         \
  CBLAS(scipy_cblas_, stem, , Routine, Scalar) \
  CBLAS(scipy_cblas_, stem, 64_, Routine, Scalar)

#define ALL_TYPES(name, Routine)       \
  ALL_NAMES(s##name, Routine, float)   \
  ALL_NAMES(d##name, Routine, double)  \
  ALL_NAMES(c##name, Routine, Address) \
  ALL_NAMES(z##name, Routine, Address)

extern "C" {

ALL_TYPES(gemm, Gemm)
ALL_TYPES(gemmt, Gemmt)
ALL_TYPES(gemmtr, Gemmt)
ALL_TYPES(syrk, Syrk)
ALL_TYPES(trsm, Trsm)
ALL_NAMES(cherk, Herk, float)
ALL_NAMES(zherk, Herk, double)

/// Keeps every search for the application's BLAS from finding this library: see cpu/loaded_blas.hpp.
ANYGEMM_API void anygemm_stands_in() {}
}

// NOLINTEND(bugprone-macro-parentheses, misc-use-internal-linkage)

}  // namespace anygemm::dropin::blas
