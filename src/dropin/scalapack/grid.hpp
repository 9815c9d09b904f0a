// What is kept for a BLACS grid, and how its ranks agree.
#pragma once

#include <memory>

#include "anygemm/anygemm_mpi.h"
#include "dropin/scalapack/arguments.hpp"
#include "dropin/scalapack/libraries.hpp"
#include "dropin/terms.hpp"

namespace anygemm::dropin::scalapack {

class Grid {
 public:
  /// The grid `context`, or null if this rank is in no such grid. The first call for a grid is collective.
  static Grid* of(int context);

  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] Wish wish() const { return wish_; }

  /// Collective. `Numbers` is made of ints that are not negative; each becomes the largest that any rank has.
  template <class Numbers>
  [[nodiscard]] Numbers largest(Numbers numbers) const {
    constexpr int kCount = sizeof(Numbers) / sizeof(int);  // NOLINT(bugprone-sizeof-expression)
    blacs().largest(place_.context, "All", " ", kCount, 1, reinterpret_cast<int*>(&numbers), kCount, nullptr, nullptr,
                    -1, -1, -1);
    return numbers;
  }

  /// The engine's grid, which the first call makes, collectively. Null on all ranks if that failed.
  const anygemm_grid* for_engine();

 private:
  Grid(const Place& place, MPI_Comm communicator);

  Place place_;
  MPI_Comm communicator_;
  Wish wish_;
  bool has_tried_engine_ = false;
  std::unique_ptr<anygemm_grid, void (*)(anygemm_grid*)> engines_ = {nullptr, nullptr};
};

}  // namespace anygemm::dropin::scalapack
