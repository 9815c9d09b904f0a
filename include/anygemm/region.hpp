// Data regions, with OpenACC's meanings: arrays get a copy on the device, and every call on any part of them uses it.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <vector>

#include "anygemm/context.hpp"
#include "anygemm/export.h"
#include "anygemm/location.hpp"
#include "anygemm/view.hpp"

namespace anygemm {

namespace engine {
class Lease;
}

/// What a region does for an array that no open region holds yet. For one that is held, it only extends the hold.
enum class Access {
  in,       ///< Copy to the device at the start.
  out,      ///< Copy back at the end.
  inout,    ///< Both.
  create,   ///< Neither.
  present,  ///< It must be held already.
};

struct Clause {
  Access access;
  Matrix matrix;
};

template <class T>
Clause in(const View<T>& x) {
  return {Access::in, x.matrix()};
}
template <class T>
  requires(!std::is_const_v<T>)
Clause out(const View<T>& x) {
  return {Access::out, x.matrix()};
}
template <class T>
  requires(!std::is_const_v<T>)
Clause inout(const View<T>& x) {
  return {Access::inout, x.matrix()};
}
template <class T>
Clause create(const View<T>& x) {
  return {Access::create, x.matrix()};
}
template <class T>
Clause present(const View<T>& x) {
  return {Access::present, x.matrix()};
}

/// Holds arrays on a context's first device, for all contexts and threads of the process. On the CPU, and for arrays
/// already in device memory, it keeps the same books and moves nothing.
class ANYGEMM_API Region {
 public:
  /// Throws `Error` and holds nothing if a clause fails.
  Region(const Context& context, const std::vector<Clause>& clauses);
  template <std::same_as<Clause>... Clauses>
  explicit Region(const Context& context, const Clauses&... clauses)
      : Region(context, std::vector<Clause>{clauses...}) {}
  Region(Region&&) noexcept;
  Region& operator=(Region&&) = delete;
  /// Finishes the region if that has not been done, and can then report a failure only on stderr.
  ~Region();

  /// Waits for the device, copies back and lets go. If it throws, the region is still open.
  void finish();

 private:
  std::unique_ptr<engine::Lease> lease_;
};

/// Copy any part of a held array to the device, or back, after the device's work so far.
ANYGEMM_API void update_device(const Matrix& x);
ANYGEMM_API void update_host(const Matrix& x);
/// The device's copy of any part of a held array, for the caller's own kernels. It has no gaps that the held view had,
/// so its `ld` and stride may differ.
ANYGEMM_API Matrix device_view(const Matrix& x);
/// Where a call would find `x`: on the device if a region holds it there. It never starts a GPU's driver.
ANYGEMM_API Location location_of(const Matrix& x);

template <class T>
void update_device(const View<T>& x) {
  update_device(x.matrix());
}
template <class T>
  requires(!std::is_const_v<T>)
void update_host(const View<T>& x) {
  update_host(x.matrix());
}
template <class T>
View<T> device_view(const View<T>& x) {
  return View<T>(device_view(x.matrix()));
}

}  // namespace anygemm
