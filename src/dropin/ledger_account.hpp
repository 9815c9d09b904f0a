// The sum of any number of pages, which is what a report shows.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "dropin/ledger_page.hpp"

namespace anygemm::dropin {

struct Heading {
  Kind kind;
  Shape shape;
  std::string reason;

  auto operator<=>(const Heading&) const = default;
};

struct Totals {
  std::int64_t calls = 0;
  double seconds = 0;
  double volume = 0;  ///< The sum of m n k batch.
  std::int64_t bytes_moved = 0;
  std::int64_t refused_entries = 0;
  std::int32_t moduli = 0;                  ///< The most.
  std::optional<double> estimated_seconds;  ///< In a dry run, for calls that would gain on the card.

  void add(const Totals& more);
};

struct Repeat {
  Array array;
  std::int64_t times = 0;
  std::int64_t bytes = 0;
};

struct Account {
  struct Process {
    std::string program;
    std::int64_t calls = 0;
    std::map<Array, Repeat> copies;
  };
  /// What a dry run expects of a card.
  struct Estimate {
    std::string card;
    double seconds_before = 0;
    double seconds_after = 0;
  };

  std::optional<int> rank;
  bool dry_run = false;
  std::map<std::uint64_t, Process> processes;
  std::map<Heading, Totals> lines;
  std::int64_t failed_calls = 0;
  std::int64_t failed_checks = 0;
  std::vector<std::pair<anygemm_status, std::string>> faults;  ///< The first few of each thread.
  std::optional<Estimate> estimate;
  std::vector<std::string> notes;

  void add(const Page& page);

  /// Its time leaves out the calls that only queue work.
  [[nodiscard]] Totals total() const;
  /// The arrays that more than one call copied, the most bytes first.
  [[nodiscard]] std::vector<Repeat> repeats() const;
};

/// Whether such calls return before their work is done, so that their time on the host is not their run time.
inline bool is_asynchronous(const Kind& kind) { return kind.interface == Interface::cublas; }

const char* name_of(Interface interface);
const char* name_of(Routine routine);
const char* name_of_type(anygemm_type type);
/// "cpu", "gpu", or "application" for its own library.
const char* place_of(const Kind& kind);
/// "vendor" or "residue", or null for calls that were passed on.
const char* route_of(const Kind& kind);

/// Floating-point operations, by the usual count.
double operations_of(const Kind& kind, double volume);

std::string to_json(const Account& account);

}  // namespace anygemm::dropin
