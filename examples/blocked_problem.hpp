// C = A B in a loop, where A(i, p + 5 j) = P(i, p) v(j) is too large to be worth storing. P changes in an outer loop
// and B in an inner one. This is what the C++ programs share.
#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <limits>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

constexpr std::int64_t kWidth = 5;  // The columns of P.
constexpr int kOuterSteps = 10;
constexpr int kInnerSteps = 5;
constexpr double kDecay = 0.99;

inline void randomize(std::vector<double>& x, int seed) {
  std::mt19937_64 engine(seed);
  std::uniform_real_distribution<double> uniform(0, 1);
  for (double& entry : x) entry = uniform(engine);
}

/// The matrices are column-major.
struct Problem {
  std::int64_t m;
  std::int64_t n;
  std::int64_t length;
  std::int64_t k = kWidth * length;
  std::vector<double> p = std::vector<double>(m * kWidth);
  std::vector<double> v = std::vector<double>(length);
  std::vector<double> b = std::vector<double>(k * n);
  std::vector<double> c = std::vector<double>(m * n);
  std::vector<double> first_row_sums = {};  ///< Of B.
  std::chrono::steady_clock::time_point started = {};

  /// Makes fresh arrays and starts the clock.
  void reset() {
    randomize(v, 0);
    randomize(b, 1);
    c.assign(c.size(), 0);
    first_row_sums.assign(k, 0);
    for (std::int64_t i = 0; i < k * n; ++i) first_row_sums[i % k] += b[i];
    started = std::chrono::steady_clock::now();
  }

  void change_p(int outer) { randomize(p, 2 + outer); }

  /// Prints the time and the sum of C, which must be the column sums of A times the row sums of B.
  void conclude(const std::string& method) const {
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - started;
    const double sum = std::reduce(c.begin(), c.end());
    std::cout << m << " x " << n << " x " << k << ", " << method << ": " << std::setprecision(3) << seconds.count()
              << " s, sum of C " << std::setprecision(15) << sum << '\n';

    double wanted = 0;
    for (std::int64_t j = 0; j < k; ++j) {
      const auto column = p.begin() + j % kWidth * m;
      wanted += std::reduce(column, column + m) * v[j / kWidth] * first_row_sums[j];
    }
    wanted *= std::pow(kDecay, kOuterSteps * kInnerSteps);
    // No term is negative, so each rounding on a term's way adds at most epsilon / 2 to a sum's relative error.
    const auto roundings = static_cast<double>(m * n + k + 8) + kOuterSteps * kInnerSteps;
    if (std::abs(sum - wanted) <= roundings * std::numeric_limits<double>::epsilon() * wanted) return;
    throw std::runtime_error("the sum is wrong");
  }
};

/// The arguments are [rows of P] [columns of B] [length of v].
inline Problem problem_from(int argc, char** argv) {
  const auto size = [&](int position, int otherwise) -> std::int64_t {
    const int value = position < argc ? std::stoi(argv[position]) : otherwise;
    if (value < 1) throw std::invalid_argument("sizes must be positive");
    return value;
  };
  return {.m = size(1, 5000), .n = size(2, 200), .length = size(3, 100)};
}
