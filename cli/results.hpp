// What the commands find, whether it is then printed as text or as JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "anygemm/call.hpp"
#include "anygemm/device_info.hpp"
#include "core/product.hpp"
#include "core/types.hpp"
#include "plan/decision.hpp"
#include "values.hpp"

namespace anygemm::cli {

/// A multiply-add counts as two operations, a complex one as eight.
constexpr double operations_of(Type type, const Extent& size) {
  return (is_complex(type) ? 8 : 2) * static_cast<double>(size.m) * static_cast<double>(size.n) *
         static_cast<double>(size.k);
}

/// In units of u (|A||B|)ij; absolute for integers.
struct Errors {
  double rms = 0;
  double worst = 0;
};

struct Measurement {
  double seconds = 0;        ///< A call, in the median turn.
  double first_seconds = 0;  ///< The call before the turns.
  Errors errors;
};

struct BenchCase {
  Type type = Type::f64;
  Extent size;
  Transpositions transpositions;
  Memory operands = Memory::device;
};

struct BenchRow {
  BenchCase product;
  Measurement ours;
  Measurement vendor;
  Report report;
  Index samples = 0;
  double bound = 0;  ///< The classical one, in the units of `Errors`.

  [[nodiscard]] double tflops(const Measurement& measurement) const {
    return operations_of(product.type, product.size) / measurement.seconds / 1e12;
  }
  [[nodiscard]] double speedup() const { return vendor.seconds / ours.seconds; }
  /// False for NaN too.
  [[nodiscard]] bool passed() const { return ours.errors.worst <= bound; }
};

struct MultiplyResult {
  std::vector<DeviceInfo> devices;  ///< The context's; the report says how many took part.
  std::string output;
  Type type = Type::f64;
  Extent size;
  double seconds = 0;  ///< In `gemm`.
  Report report;
};

struct Explanation {
  std::vector<DeviceInfo> devices;
  Index budget = 0;  ///< On the first of them.
  plan::Decision decision;
};

struct DeviceList {
  struct Entry {
    DeviceInfo info;
    plan::Rates rates;
    bool selected = false;
  };

  std::string selector;
  std::vector<Entry> entries;
  std::vector<std::string> notes;
  std::optional<std::string> selection_error;
};

}  // namespace anygemm::cli
