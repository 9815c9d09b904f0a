#include "common/host_array.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "common/parallel.hpp"

namespace bench {
namespace {

/// An array repeats a pool, since drawing gigabytes would take longer than multiplying them. The length is prime, so
/// that the repeats do not line up with the columns.
constexpr Index kPoolLength = 262139;

std::vector<double> random_pool(Index length, int seed) {
  std::mt19937_64 engine(seed);
  std::uniform_real_distribution<double> uniform(-0.5, 0.5);
  std::normal_distribution<double> normal(0, 0.5);
  std::vector<double> pool(length);
  for (double& entry : pool) {
    const double spread = std::exp(normal(engine));
    entry = spread * uniform(engine);
  }
  return pool;
}

}  // namespace

HostArray::HostArray(Index doubles, int seed) : data_(std::make_unique_for_overwrite<double[]>(doubles)) {
  const std::vector<double> pool = random_pool(std::min(doubles, kPoolLength), seed);
  parallel_for((doubles + kPoolLength - 1) / kPoolLength, [&](Index repeat) {
    const Index first = repeat * kPoolLength;
    std::copy_n(pool.begin(), std::min(kPoolLength, doubles - first), &data_[first]);
  });
}

}  // namespace bench
