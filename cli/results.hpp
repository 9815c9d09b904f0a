// What the commands find, whether it is then printed as text or as JSON.
#pragma once

#include <algorithm>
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

  /// False for NaN too.
  [[nodiscard]] bool within(double bound) const { return worst <= bound; }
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

  [[nodiscard]] double tflops(const Measurement& measurement) const {
    return operations_of(type, size) / measurement.seconds / 1e12;
  }
};

struct BenchRow {
  BenchCase product;
  Measurement ours;
  Measurement vendor;
  Report report;
  Index samples = 0;
  double bound = 0;  ///< The classical one, in the units of `Errors`.

  [[nodiscard]] double speedup() const { return vendor.seconds / ours.seconds; }
  [[nodiscard]] bool passed() const { return ours.errors.within(bound); }
};

/// How ranks share a product. Bytes are those of inputs that ranks get from others, and of results that they give them.
struct Traffic {
  const char* scheme = "";
  Index steps = 0;
  Index buffer_bytes = 0;  ///< On each rank.
  Index most_bytes = 0;    ///< Of one rank.
  Index total_bytes = 0;
};

struct GridBenchRow {
  Blocks blocks{};
  Measurement measurement;
  Traffic traffic;
  const char* transport = "";
  Report report;  ///< Of rank 0's local products.
};

struct GridBenchResult {
  BenchCase product;
  std::optional<Measurement> one_rank;  ///< Empty if it has no room for the operands.
  Report one_rank_report;
  std::vector<GridBenchRow> layouts;
  Index samples = 0;
  double bound = 0;

  [[nodiscard]] std::optional<double> speedup(const Measurement& measurement) const {
    return one_rank ? std::optional(one_rank->seconds / measurement.seconds) : std::nullopt;
  }
  [[nodiscard]] bool passed() const {
    const auto is_right = [&](const GridBenchRow& row) { return row.measurement.errors.within(bound); };
    return std::ranges::all_of(layouts, is_right) && (!one_rank || one_rank->errors.within(bound));
  }
};

struct GridExplanation {
  struct Row {
    Blocks blocks{};
    Traffic traffic;
    Extent tile;
    Index operand_bytes = 0;  ///< On the rank that has most.
  };

  BenchCase product;
  GridShape grid;
  DeviceInfo device;  ///< Each rank has one like it.
  Index budget = 0;
  std::vector<Row> layouts;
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
