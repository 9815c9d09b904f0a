// Each `take` removes what it finds from the front of `rest`, with the white space around it.
#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

namespace anygemm::cli {

inline void skip_spaces(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
}

inline bool take(std::string_view& rest, std::string_view token) {
  skip_spaces(rest);
  if (!rest.starts_with(token)) return false;
  rest.remove_prefix(token.size());
  skip_spaces(rest);
  return true;
}

template <class Number>
std::optional<Number> take_unsigned(std::string_view& rest) {
  skip_spaces(rest);
  Number number{};
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  if (error != std::errc{} || rest.starts_with('-')) return {};
  rest.remove_prefix(end - rest.data());
  skip_spaces(rest);
  return number;
}

}  // namespace anygemm::cli
