// Level-3 problems on small integers, which every route must get exactly.
#pragma once

#include <array>
#include <string>

#include "anygemm/anygemm.hpp"
#include "support/image.hpp"

namespace anygemm::test {

enum class Routine { gemmt, syrk, herk, trsm_left, trsm_right };
inline constexpr std::array kRoutines = {Routine::gemmt, Routine::syrk, Routine::herk, Routine::trsm_left,
                                         Routine::trsm_right};

/// Whatever must not be read holds NaN. For trsm, C is the BLAS's B, and alpha is 0 or a power of two.
struct TriangleCase {
  Routine routine = Routine::gemmt;
  Type type = Type::f64;
  Index order = 21;
  Index length = 13;  ///< k, or the number of systems.
  bool lower = true;
  bool unit = false;
  double alpha = 2;
  double beta = -3;
  Layout a = {};
  Layout b = {};
  Layout c = {};
};

std::string describe(const TriangleCase& spec);

class PlacedTriangle {
 public:
  explicit PlacedTriangle(const TriangleCase& spec);

  Report run(const Context& context, const CallOptions& call = {}) const;
  [[nodiscard]] Matrix a() const { return a_.matrix(); }
  [[nodiscard]] Matrix c() const { return c_.matrix(); }

  [[nodiscard]] testing::AssertionResult is_right() const { return c_.has(after_) << " for " << describe(spec_); }
  [[nodiscard]] testing::AssertionResult is_untouched() const { return c_.has(before_); }

 private:
  TriangleCase spec_;
  Values before_;
  Values after_;
  PlacedMatrix a_;
  PlacedMatrix b_;
  PlacedMatrix c_;
};

}  // namespace anygemm::test
