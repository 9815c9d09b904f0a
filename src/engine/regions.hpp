// The table of arrays that open regions hold. There is one for the process.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "anygemm/region.hpp"
#include "engine/station.hpp"

namespace anygemm::engine {

struct Mapping;

/// One region's hold on its arrays.
class Lease {
 public:
  /// New copies are made on `station`.
  Lease(Station& station, std::span<const Clause> clauses);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  /// Lets go of what is still held, without copying it back.
  ~Lease();

  /// Copies back and lets go; if it throws, all is still held.
  void finish();

 private:
  struct Hold {
    Mapping* mapping;
    Clause clause;
  };

  void enter(Station& station, const Clause& clause);
  void let_go() noexcept;

  std::vector<Hold> holds_;
};

/// Makes `x` the device's copy if a region holds it there, and says so. Throws if only part of it is held.
ANYGEMM_API bool redirect_to_copy(Matrix& x, char name);

/// These throw `not_present` unless `x` is held or in device memory.
Matrix copy_on_device(const Matrix& x);
void update(const Matrix& x, bool to_device);

}  // namespace anygemm::engine

/// For the drop-ins, which may otherwise take an address on the heap or the stack for host memory without asking.
extern "C" ANYGEMM_API bool anygemm_regions_hold_arrays();
