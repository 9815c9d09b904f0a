#include "transform.hpp"

#include <cmath>

#include "core/types.hpp"
#include "loops.hpp"
#include "region.hpp"

namespace anygemm::python {
namespace {

PerAxis<int> chosen_axes(nb::handle given, const Array& x) {
  PerAxis<int> axes;
  const auto add = [&](nb::handle item) {
    int axis = 0;
    if (!nb::try_cast(item, axis)) raise_type_error("an axis must be an integer, not {}", nb::repr(item).c_str());
    if (axis < -x.axes() || axis >= x.axes())
      raise_value_error("x of shape {} has no axis {}", text_of(x.shape()), axis);
    if (axis < 0) axis += x.axes();
    if (std::ranges::contains(axes, axis)) raise_value_error("axis {} is named twice", axis);
    axes.push_back(axis);
  };
  if (nb::isinstance<nb::sequence>(given)) {
    for (const nb::handle item : given) add(item);
  } else {
    add(given);
  }
  if (axes.size() < 1 || axes.size() > 3) raise_value_error("a transform has 1 to 3 axes, not {}", axes.size());
  return axes;
}

double scale_of(const Transform& request, double points) {
  if (request.norm == "ortho") return 1 / std::sqrt(points);
  if (request.norm != "forward" && request.norm != "backward")
    raise_value_error("norm is '{}', but must be 'backward', 'ortho' or 'forward'", request.norm);
  return (request.norm == "forward") == request.forward ? 1 / points : 1;
}

/// Whether a plan can describe `x`: it is stored as it is, and each stride clears the span of the smaller ones.
bool is_lattice(const Array& x) {
  if (x.is_empty()) return true;
  if (!x.runs_forward() || x.is_conjugated()) return false;
  PerAxis<int> axes = axes_by_stride(x);
  std::ranges::reverse(axes);
  Index span = 1;
  for (const int axis : axes) {
    if (x.shape()[axis] > 1 && x.stride(axis) < span) return false;
    span += (x.shape()[axis] - 1) * x.stride(axis);
  }
  return true;
}

PerAxis<Index> result_shape(const Transform& request, const Array& x, const PerAxis<int>& axes) {
  PerAxis<Index> shape;
  for (const Index length : x.shape()) shape.push_back(length);
  for (const int axis : axes) {
    if (shape[axis] == 0) raise_value_error("x of shape {} is empty along axis {}", text_of(x.shape()), axis);
  }
  Index& last = shape[axes[axes.size() - 1]];
  if (request.real && request.forward) last = last / 2 + 1;
  if (request.real && !request.forward) {
    const Index length = request.length.value_or(2 * (last - 1));
    if (length < 1 || length / 2 + 1 != last)
      raise_value_error("a spectrum of {} entries is not that of a real signal of n = {}", last, length);
    last = length;
  }
  return shape;
}

void run(const Transform& request, const PerAxis<int>& axes, const Array& input, const Array& output, Venue* venue) {
  const Array& signal = request.forward ? input : output;
  const Array& spectrum = request.forward ? output : input;
  FftSpec spec{.type = signal.type()};
  double points = 1;
  for (const int axis : axes) {
    spec.lengths.push_back(signal.shape()[axis]);
    spec.signal.strides.push_back(signal.stride(axis));
    spec.spectrum.strides.push_back(spectrum.stride(axis));
    points *= signal.shape()[axis];
  }
  const double scale = scale_of(request, points);
  if (signal.is_empty()) return;

  Loops loops;
  bool in_place = input.data() == output.data() && !request.real;
  for (int axis = 0; axis < signal.axes(); ++axis) {
    in_place = in_place && signal.stride(axis) == spectrum.stride(axis);
    if (!std::ranges::contains(axes, axis))
      loops.add({signal.shape()[axis], {signal.stride(axis), spectrum.stride(axis)}});
  }
  const Loop batch = loops.take_longest();
  spec.batch = batch.count;
  spec.signal.batch_stride = batch.strides[0];
  spec.spectrum.batch_stride = batch.strides[1];
  // The library sees one pass at a time, and so could miss this.
  if (loops.size() > 0 && !in_place && input.extent().meets(output.extent()))
    raise_value_error("out overlaps x, or interleaves with it in a batch that is not evenly spaced");

  const Placement placement = place(venue, {&output, &input});
  const FftPlan plan = placement.venue.plan_for(spec);
  const nb::gil_scoped_release unlocked;
  loops.each([&](const std::array<Index, 3>& offsets) {
    void* in_signal = signal.data() + offsets[0] * size_of(signal.type());
    void* in_spectrum = spectrum.data() + offsets[1] * size_of(spectrum.type());
    request.forward ? plan.forward(in_signal, in_spectrum, scale, placement.call)
                    : plan.backward(in_spectrum, in_signal, scale, placement.call);
  });
}

}  // namespace

nb::object transform(const Transform& request, nb::handle x, nb::handle out, Venue* venue) {
  Array input(x, "x");
  if (!is_blas_type(input.type()))
    raise_type_error("x is {}, but must be float32, float64, complex64 or complex128", name_of(input.type()));
  if (request.real && request.forward && is_complex(input.type()))
    raise_type_error("x is {}, but rfft takes a real signal", name_of(input.type()));
  const bool single = is_single(input.type());
  const Type spectrum = single ? Type::c64 : Type::c128;
  const Type signal = request.real ? (single ? Type::f32 : Type::f64) : spectrum;
  const auto [from, to] = request.forward ? std::pair{signal, spectrum} : std::pair{spectrum, signal};

  const PerAxis<int> axes = chosen_axes(request.axes, input);
  const PerAxis<Index> shape = result_shape(request, input, axes);
  const Array output = out.is_none() ? input.fresh(shape, to, "the result") : Array(out, "out");
  output.require_result(shape, to);
  if (input.type() != from || !is_lattice(input)) input = repacked(input, from);
  if (is_lattice(output)) {
    run(request, axes, input, output, venue);
  } else {
    const Array dense = repacked(output, to);
    run(request, axes, input, dense, venue);
    output.assign(dense);
  }
  if (!out.is_none()) output.mark_written();
  return nb::borrow(output.object());
}

}  // namespace anygemm::python
