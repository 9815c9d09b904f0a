// Phrases that several commands print.
#pragma once

#include <fmt/core.h>

#include <span>
#include <string>

#include "anygemm/call.hpp"
#include "core/settings.hpp"
#include "plan/selector.hpp"
#include "results.hpp"

namespace anygemm::cli {

inline std::string describe_devices(std::span<const DeviceInfo> devices) {
  std::string text;
  for (const DeviceInfo& device : devices) text += (text.empty() ? "" : ", ") + plan::label_of(device);
  return text;
}

inline std::string label_of(const BenchCase& product) {
  return fmt::format("{} {} {}", name_of(product.type), format_shape(product.size), product.transpositions.letters());
}

/// Where a product ran.
inline std::string describe_place(const Report& report) {
  if (report.gpus == 0) return "the CPU";
  return report.gpus == 1 ? "1 GPU" : fmt::format("{} GPUs", report.gpus);
}

inline std::string describe_route(const Report& report) {
  std::string text = name_of(report.route);
  if (report.route == Route::residue) text += fmt::format(", {} moduli", report.moduli);
  if (report.route == Route::residue || report.refused_entries > 0) {
    text += fmt::format(", {} refused", report.refused_entries);
  }
  return text;
}

}  // namespace anygemm::cli
