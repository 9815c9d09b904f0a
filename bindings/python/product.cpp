#include "product.hpp"

#include <optional>

#include "anygemm/gemm.hpp"
#include "core/types.hpp"
#include "loops.hpp"
#include "region.hpp"

namespace anygemm::python {
namespace {

/// Which axes of a matrix an array has. A vector lacks one, and so does its product.
struct Sides {
  bool rows = true;
  bool cols = true;

  [[nodiscard]] int batch_axes_of(const Array& x) const { return x.axes() - int{rows} - int{cols}; }
};

struct Factors {
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  bool conj_a = false;
  bool conj_b = false;
};

/// The first matrix of `x`, if its strides are those of one.
std::optional<Matrix> first_matrix(const Array& x, Sides sides) {
  const int first = sides.batch_axes_of(x);
  const int last = x.axes() - 1;
  Matrix m{.data = x.data(),
           .type = x.type(),
           .rows = sides.rows ? x.shape()[first] : 1,
           .cols = sides.cols ? x.shape()[last] : 1,
           .conjugated = x.is_conjugated()};
  m.ld = m.rows;
  if (x.is_empty()) return m;
  if (!x.runs_forward()) return {};

  const Index down = m.rows > 1 ? x.stride(first) : 1;
  const Index across = m.cols > 1 ? x.stride(last) : 1;
  m.row_major = down != 1 || (m.cols > 1 && across < m.rows);
  if (!m.row_major) {
    if (m.cols > 1) m.ld = across;
    return m;
  }
  m.ld = down;
  return across == 1 && down >= m.cols ? std::optional(m) : std::nullopt;
}

Type common_type(const Array& a, const Array& b) {
  if (a.type() == b.type()) return a.type();
  if (!is_blas_type(a.type()) || !is_blas_type(b.type()))
    raise_type_error("a is {} but b is {}; convert one of them", name_of(a.type()), name_of(b.type()));
  // Two different ones of the four: only float32 with complex64 is all single, only float32 with float64 all real.
  if (!is_complex(a.type()) && !is_complex(b.type())) return Type::f64;
  return is_single(a.type()) && is_single(b.type()) ? Type::c64 : Type::c128;
}

/// The product of two arrays, before it has a place for its result.
class Multiplication {
 public:
  Multiplication(nb::handle a, nb::handle b)
      : a_(a, "a"), b_(b, "b"), type_(common_type(a_, b_)), sides_{a_.axes() > 1, b_.axes() > 1} {
    if (type_ == Type::i32) raise_type_error("a and b cannot be int32, which is only the result type of int8");
    if (a_.axes() == 0 || b_.axes() == 0) reject_shapes("each needs at least one axis");
    if (a_.shape().back() != b_.shape()[b_sides().batch_axes_of(b_)]) reject_shapes("their inner lengths differ");
    batch_axes_ = std::max(a_sides().batch_axes_of(a_), b_sides().batch_axes_of(b_));
    for (int axis = 0; axis < batch_axes_; ++axis) {
      const Index of_a = batch_axis(a_, a_sides(), axis).first;
      const Index of_b = batch_axis(b_, b_sides(), axis).first;
      if (of_a != of_b && of_a != 1 && of_b != 1) reject_shapes("their batches do not broadcast");
      shape_.push_back(of_a == 1 ? of_b : of_a);
    }
    if (sides_.rows) shape_.push_back(a_.shape()[a_.axes() - 2]);
    if (sides_.cols) shape_.push_back(b_.shape().back());
  }

  [[nodiscard]] Array fresh_result() const {
    return (a_.gpu() < 0 && b_.gpu() >= 0 ? b_ : a_).fresh(shape_, output_of(type_), "the result");
  }

  Report into(const Array& c, const Factors& factors, Venue* venue) {
    c.require_result(shape_, output_of(type_));
    const Matrix a = make_usable(a_, a_sides(), factors.conj_a);
    const Matrix b = make_usable(b_, b_sides(), factors.conj_b);
    if (const auto first = first_matrix(c, sides_)) return run({a, b, *first}, c, factors, venue);
    const Array dense = repacked(c, c.type());
    const Report report = run({a, b, *first_matrix(dense, sides_)}, dense, factors, venue);
    c.assign(dense);
    return report;
  }

 private:
  [[nodiscard]] Sides a_sides() const { return {sides_.rows, true}; }
  [[nodiscard]] Sides b_sides() const { return {true, sides_.cols}; }

  [[noreturn]] void reject_shapes(const char* cause) const {
    raise_value_error("a of shape {} and b of shape {} have no product: {}", text_of(a_.shape()), text_of(b_.shape()),
                      cause);
  }

  /// The length and stride of `x` along an axis of the result's batch.
  [[nodiscard]] std::pair<Index, Index> batch_axis(const Array& x, Sides sides, int axis) const {
    const int own = axis - batch_axes_ + sides.batch_axes_of(x);
    if (own < 0) return {1, 0};
    return {x.shape()[own], x.is_empty() ? 0 : x.stride(own)};
  }

  /// The first matrix of an input, which is replaced by a copy if need be.
  Matrix make_usable(Array& x, Sides sides, bool conjugate) const {
    std::optional<Matrix> first = first_matrix(x, sides);
    if (!first || x.type() != type_) {
      x = repacked(x, type_);
      first = first_matrix(x, sides);
    }
    return conjugate ? first->conj() : *first;
  }

  Report run(const std::array<Matrix, 3>& firsts, const Array& c, const Factors& factors, Venue* venue) const {
    if (c.is_empty()) return {.reason = "the result is empty"};
    Loops loops;
    for (int axis = 0; axis < batch_axes_; ++axis) {
      loops.add({shape_[axis],
                 {batch_axis(a_, a_sides(), axis).second, batch_axis(b_, b_sides(), axis).second, c.stride(axis)}});
    }
    const Loop batch = loops.take_longest();
    // The library sees one pass at a time, and so could miss this.
    if (loops.size() > 0 && (c.extent().meets(a_.extent()) || c.extent().meets(b_.extent())))
      raise_value_error("{} overlaps an input, or interleaves with it in a batch that is not evenly spaced", c.name());

    const Placement placement = place(venue, {&c, &a_, &b_});
    const nb::gil_scoped_release unlocked;
    Report report;
    loops.each([&](const std::array<Index, 3>& offsets) {
      const auto part = [&](int i) {
        Matrix x = firsts[i];
        x.data = static_cast<char*>(x.data) + offsets[i] * size_of(x.type);
        x.batch = batch.count;
        x.batch_stride = batch.strides[i];
        return x;
      };
      report = anygemm::gemm(placement.venue.context(), factors.alpha, part(0), part(1), factors.beta, part(2),
                             placement.call);
    });
    return report;
  }

  Array a_;
  Array b_;
  Type type_;
  Sides sides_;  ///< The result's.
  int batch_axes_ = 0;
  PerAxis<Index> shape_;
};

}  // namespace

nb::object matmul(nb::handle a, nb::handle b, nb::handle out, Venue* venue) {
  Multiplication product(a, b);
  const Array c = out.is_none() ? product.fresh_result() : Array(out, "out");
  product.into(c, {}, venue);
  if (!out.is_none()) c.mark_written();
  return nb::borrow(c.object());
}

Report gemm(std::complex<double> alpha, nb::handle a, nb::handle b, std::complex<double> beta, nb::handle c,
            bool conj_a, bool conj_b, Venue* venue) {
  Multiplication product(a, b);
  const Array result(c, "c");
  const Report report = product.into(result, {alpha, beta, conj_a, conj_b}, venue);
  result.mark_written();
  return report;
}

}  // namespace anygemm::python
