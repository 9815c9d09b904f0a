// Phrases that several commands print.
#pragma once

#include <fmt/core.h>

#include <string>

#include "anygemm/call.hpp"
#include "core/settings.hpp"

namespace anygemm::cli {

inline std::string describe_route(const Report& report) {
  std::string text = name_of(report.route);
  if (report.route == Route::residue) text += fmt::format(", {} moduli", report.moduli);
  if (report.route == Route::residue || report.refused_entries > 0) {
    text += fmt::format(", {} refused", report.refused_entries);
  }
  return text;
}

}  // namespace anygemm::cli
