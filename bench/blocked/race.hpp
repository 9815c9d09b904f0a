// Runs variants of the loops in turns, checks them and prints their rows.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "blocked/problem.hpp"
#include "common/table.hpp"

namespace bench::blocked {

struct Variant {
  std::string name;
  /// Does the step of this number and waits for it. Only anygemm has a report.
  std::function<std::optional<ag::Report>(Index)> step;
  Index rows;           ///< The rows of C that it makes. With fewer than all, its times are scaled up.
  Index own_bytes = 0;  ///< What a step copies without anygemm.
  /// For a C that stays on the device: fill it with NaN, and bring it to the host.
  std::function<void()> poison = {};
  std::function<void()> fetch = {};
};

Table race_table(const std::string& title);

/// A turn is one inner loop. The first variant is the one that the others are set against.
/// Returns whether all got the last of the `steps` right.
bool race(const Table& table, const std::string& setting, const Problem& problem, Index steps,
          const std::vector<Variant>& variants);

}  // namespace bench::blocked
