// Reading what compilers, runtimes and the vector add print.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/text.hpp"
#include "scanning.hpp"

namespace anygemm::cli {

/// What follows the first `mark`; empty without one.
constexpr std::string_view after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + mark.size());
}

template <class Number = int>
std::optional<Number> number_after(std::string_view text, std::string_view mark) {
  text = after(text, mark);
  return take_unsigned<Number>(text);
}

/// The first line that has `part`, in any case; empty without one.
inline std::string line_with(std::string_view text, std::string_view part) {
  for (const std::string_view line : split(text, '\n')) {
    if (lower_case(line).contains(part)) return std::string(line.substr(0, 300));
  }
  return {};
}

/// From the report of ptxas, or of the driver as it compiles PTX. Only kernels have one, other functions do not.
inline std::optional<int> registers_in(std::string_view output) {
  bool is_ours = false;
  for (const std::string_view line : split(output, '\n')) {
    if (line.contains("Function properties for")) is_ours = line.contains("add_vectors");
    if (is_ours && line.contains(" registers")) return number_after(lower_case(line), "used ");
  }
  return {};
}

}  // namespace anygemm::cli
