#pragma once

#include <memory>

#include "common/basics.hpp"

namespace bench {

/// Ordinary pageable memory with entries (rand - 0.5) exp(0.5 randn). Every page has been touched.
class HostArray {
 public:
  HostArray(Index doubles, int seed);

  /// The start of the array as a matrix of doubles or complex doubles.
  template <class T = double>
  [[nodiscard]] ag::View<T> view(Index rows, Index cols) const {
    return ag::col_major(reinterpret_cast<T*>(data_.get()), rows, cols);
  }

 private:
  std::unique_ptr<double[]> data_;
};

}  // namespace bench
