#include "dropin/scalapack/own_routine.hpp"

#include <array>
#include <cstddef>
#include <string>

#include "cpu/loaded_blas.hpp"
#include "dropin/gateway.hpp"
#include "dropin/once.hpp"
#include "dropin/scalapack/libraries.hpp"

namespace anygemm::dropin::scalapack {
namespace {

constexpr std::array kSymbols = {"psgemm_", "pdgemm_", "pcgemm_", "pzgemm_"};
constexpr std::array kNames = {"PSGEMM", "PDGEMM", "PCGEMM", "PZGEMM"};

/// The last two arguments are the lengths of Fortran's strings.
template <class... Pointers>
void invoke(void* routine, Pointers... pointers) {
  reinterpret_cast<void (*)(Pointers..., std::size_t, std::size_t)>(routine)(pointers..., 1, 1);
}

}  // namespace

void call_own_routine(anygemm_type type, const Arguments& x) {
  static constinit std::array<Once<void*>, kSymbols.size()> routines;
  const char* symbol = kSymbols[type - ANYGEMM_FLOAT32];
  void* routine = routines[type - ANYGEMM_FLOAT32].get([&] { return cpu::find_loaded(symbol); });
  if (routine == nullptr) give_up(ANYGEMM_NO_DEVICE, std::string("no shared ScaLAPACK is loaded that has ") + symbol);
  invoke(routine, x.op_a, x.op_b, x.m, x.n, x.k, x.alpha, x.a.data, x.a.row, x.a.col, x.a.descriptor, x.b.data, x.b.row,
         x.b.col, x.b.descriptor, x.beta, x.c.data, x.c.row, x.c.col, x.c.descriptor);
}

void reject(anygemm_type type, int context, int position) {
  const char* name = kNames[type - ANYGEMM_FLOAT32];
  if (blacs().reject != nullptr) return blacs().reject(context, name, -position);
  give_up(ANYGEMM_INVALID_ARGUMENT, "argument " + std::to_string(position) + " of " + name + " has an illegal value");
}

}  // namespace anygemm::dropin::scalapack
