// One product, timed in turns by up to three rivals. Everything here is collective.
#pragma once

#include <array>
#include <string>

#include "common/timing.hpp"
#include "scalapack/dealt.hpp"

namespace bench {

struct Case {
  std::string name;
  std::string ops;  ///< Such as "NT".
  int m;
  int n;
  int k;
  Placing a = {256};
  Placing b = a;
  Placing c = a;
};

enum Rival : std::uint8_t { kLocal, kScalapack, kDropIn, kRivals };

struct Rules {
  std::array<bool, kRivals> runs = {true, true, true};
  int rounds = 7;
  double seconds = 3;  ///< A rival that has used them gets no further turn.
};

struct Outcome {
  std::array<Times, kRivals> times;  ///< Of a call, on the slowest rank.
  bool is_right;
};

Outcome race(const Case& x, const BlacsGrid& grid, const Rules& rules);

}  // namespace bench
