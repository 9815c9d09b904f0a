#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

namespace anygemm::cli {

using Table = std::vector<std::vector<std::string>>;

/// In columns that are as wide as their entries need.
inline void print_table(const Table& table) {
  std::vector<std::size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at < row.size(); ++at) widths[at] = std::max(widths[at], row[at].size() + 2);
  }
  for (const auto& row : table) {
    std::string line;
    for (std::size_t at = 0; at < row.size(); ++at) line += row[at] + std::string(widths[at] - row[at].size(), ' ');
    line.erase(line.find_last_not_of(' ') + 1);
    std::puts(line.c_str());
  }
}

}  // namespace anygemm::cli
