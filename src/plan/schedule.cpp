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

}  // namespace anygemm::plan
