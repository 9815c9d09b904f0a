// One exported name, and what the application's own BLAS has under it.
#pragma once

#include <string>
#include <string_view>

#include "anygemm/anygemm.h"
#include "dropin/once.hpp"

namespace anygemm::dropin::blas {

class Symbol {
 public:
  struct Binding {
    void* own;  ///< The application's routine. Null if it has none, as when it was linked only against this library.
    anygemm_type type;
    bool wide;      ///< Whether integers have 64 bits.
    bool namesake;  ///< Whether `own` is a function of the application that is no part of a BLAS.
  };

  /// Such as "scipy_cblas_", "dgemm" and "64_".
  constexpr Symbol(const char* prefix, const char* stem, const char* suffix)
      : prefix_(prefix), stem_(stem), suffix_(suffix) {}

  const Binding& binding() {
    return binding_.get([this] { return bind(); });
  }

  /// Reports a bad argument as the reference BLAS does. `position` counts from 1.
  void reject(int position) const;

 private:
  [[nodiscard]] Binding bind() const;
  [[nodiscard]] bool has_wide_integers() const;
  [[nodiscard]] bool is_cblas() const { return std::string_view(prefix_).ends_with("cblas_"); }
  /// The application's routine `stem` in this symbol's naming, or null.
  [[nodiscard]] void* sibling(std::string_view stem) const;

  const char* prefix_;
  const char* stem_;
  const char* suffix_;
  Once<Binding> binding_;
};

}  // namespace anygemm::dropin::blas
