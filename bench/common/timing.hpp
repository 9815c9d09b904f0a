#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <numeric>
#include <vector>

#include "common/basics.hpp"

namespace bench {

/// `work` must wait for whatever it starts.
template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// The times of one thing's calls, in order.
struct Times {
  std::vector<double> seconds;

  [[nodiscard]] double first() const { return seconds.front(); }
  /// The median of the calls after the first, if there are any.
  [[nodiscard]] double steady() const {
    return seconds.size() == 1 ? first() : median({seconds.begin() + 1, seconds.end()});
  }
  [[nodiscard]] double total() const { return std::accumulate(seconds.begin(), seconds.end(), 0.0); }
};

/// The median seconds a call of two rivals, both warm, over about `seconds` in all. They take turns of about
/// `turn_seconds`, so that drifting clocks and temperatures meet both alike.
template <class First, class Second>
std::array<double, 2> alternate(const First& first, const Second& second, double turn_seconds, double seconds) {
  constexpr Index kLeastTurns = 5;
  Index calls = 1;
  const auto turn_of = [&](const auto& rival) {
    return seconds_of([&] {
      for (Index call = 0; call < calls; ++call) rival();
    });
  };
  while (turn_of(first) + turn_of(second) < turn_seconds) calls *= 2;

  std::vector<double> of_first;
  std::vector<double> of_second;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (std::ssize(of_first) < kLeastTurns || std::chrono::steady_clock::now() < deadline) {
    of_first.push_back(turn_of(first) / calls);
    of_second.push_back(turn_of(second) / calls);
  }
  return {median(of_first), median(of_second)};
}

}  // namespace bench
