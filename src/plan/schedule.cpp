#include "plan/schedule.hpp"

#include <algorithm>

namespace anygemm::plan {

Block Schedule::at(Index step) const {
  const Extent counts = parts();
  Block result;
  for (const auto side :
       {&Extent::k, n_before_m ? &Extent::n : &Extent::m, n_before_m ? &Extent::m : &Extent::n, &Extent::batch}) {
    result.origin.*side = step % counts.*side * block.*side;
    result.size.*side = std::min(block.*side, whole.*side - result.origin.*side);
    step /= counts.*side;
  }
  return result;
}

Schedule tiles_of(const Matrix& x, Index bytes) {
  Schedule tiles{.whole = {x.rows, x.cols, 0, x.batch}};
  Index room = bytes / size_of(x.type);
  for (const auto side :
       {x.row_major ? &Extent::n : &Extent::m, x.row_major ? &Extent::m : &Extent::n, &Extent::batch}) {
    const Index length = tiles.whole.*side;
    tiles.block.*side = ceil_div(length, ceil_div(length, room));
    room = std::max<Index>(room / length, 1);
  }
  return tiles;
}

Matrix part_of(const Matrix& x, const Block& tile) {
  const auto& [at, size] = tile;
  return x.members(at.batch, size.batch).block(at.m, at.n, size.m, size.n);
}

}  // namespace anygemm::plan
