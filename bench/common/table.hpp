#pragma once

#include <string>
#include <vector>

#include "common/basics.hpp"

namespace bench {

/// Prints in Markdown, each row at once, so that a run cut short keeps what it measured.
class Table {
 public:
  /// A column is as wide as its heading, which may be padded with blanks.
  Table(const std::string& title, std::vector<std::string> headings);
  void row(const std::vector<std::string>& cells) const;

 private:
  std::vector<std::string> headings_;
};

std::string milliseconds(double seconds);
std::string microseconds(double seconds);
std::string megabytes(Index bytes);
/// How many times faster than `peer_seconds`.
std::string speedup(double seconds, double peer_seconds);
/// Where and how a product ran, such as "GPU residue 14".
std::string route_of(const ag::Report& report);

}  // namespace bench
