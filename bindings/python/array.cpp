#include "array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/types.hpp"

namespace anygemm::python {
namespace {

Type checked_type(nb::dlpack::dtype dtype, nb::handle object, const char* name) {
  using enum nb::dlpack::dtype_code;
  static constexpr std::array kCodes{std::pair{Type::f64, Float},    std::pair{Type::f32, Float},
                                     std::pair{Type::c128, Complex}, std::pair{Type::c64, Complex},
                                     std::pair{Type::f16, Float},    std::pair{Type::bf16, Bfloat},
                                     std::pair{Type::i8, Int},       std::pair{Type::i32, Int}};
  for (const auto& [type, code] : kCodes) {
    if (dtype.code == static_cast<std::uint8_t>(code) && dtype.bits == 8 * size_of(type) && dtype.lanes == 1)
      return type;
  }
  raise_type_error("{} is {}, but must be float32, float64, complex64, complex128, float16, bfloat16, int8 or int32",
                   name, nb::str(nb::getattr(object, "dtype", nb::str("of another type"))).c_str());
}

int gpu_of(const dlpack::Tensor& tensor, const char* name) {
  switch (tensor.device.device_type) {
    case dlpack::kCpu:
    case dlpack::kCudaPinned:
    case dlpack::kRocmPinned: return -1;
    case dlpack::kCuda:
    case dlpack::kCudaManaged:
    case dlpack::kRocm: return tensor.device.device_id;
    default:
      raise_value_error("{} is on a device of DLPack's type {}, but must be on the CPU, or a CUDA or ROCm GPU", name,
                        tensor.device.device_type);
  }
}

}  // namespace

std::string text_of(Shape shape) { return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : ""); }

Array::Array(nb::handle object, const char* name)
    : object_(nb::borrow(object)), kind_(&kind_of(object, name)), name_(name) {
  borrow();
  if (axes() > kMostAxes) raise_value_error("{} has {} axes, but may have at most {}", name, axes(), kMostAxes);
  type_ = checked_type(tensor_->dtype, object, name);
  gpu_ = gpu_of(*tensor_, name);
  if (kind_->is_torch) read_torch_flags();

  for (int axis = 0; axis < axes(); ++axis) strides_.push_back(0);
  Index dense = 1;
  for (int axis = axes() - 1; axis >= 0; dense *= shape()[axis--]) {
    // CuPy divides a negative stride in bytes as if it were unsigned; going back to bytes restores the sign.
    const auto elements = static_cast<std::uint64_t>(tensor_->strides == nullptr ? dense : tensor_->strides[axis]);
    if (shape()[axis] > 1) strides_[axis] = static_cast<Index>(elements * size_of(type_)) / size_of(type_);
  }
}

void Array::borrow() {
  dlpack::VersionedTensor* versioned = nullptr;
  if (kind_->exchange != nullptr) {
    if (kind_->exchange->tensor_of(object_.ptr(), &versioned) != 0) throw nb::python_error();
    exchanged_ = {versioned, versioned->deleter};
  } else {
    capsule_ = kind_->exported(object_);
    if (PyCapsule_IsValid(capsule_.ptr(), "dltensor") != 0) {
      tensor_ = static_cast<const dlpack::Tensor*>(PyCapsule_GetPointer(capsule_.ptr(), "dltensor"));
      return;
    }
    versioned = static_cast<dlpack::VersionedTensor*>(PyCapsule_GetPointer(capsule_.ptr(), "dltensor_versioned"));
    if (versioned == nullptr) throw nb::python_error();
  }
  if (versioned->version.major != 1) raise_value_error("{} speaks DLPack {}, not 1", name_, versioned->version.major);
  tensor_ = &versioned->tensor;
  writable_ = (versioned->flags & (dlpack::kReadOnly | dlpack::kIsCopy)) == 0;
}

void Array::read_torch_flags() {
  static const nb::handle requires_grad = interned("requires_grad");
  static const nb::handle is_conj = interned("is_conj");
  static const nb::handle is_neg = interned("is_neg");
  if (nb::getattr(object_, requires_grad).is(Py_True) && kind_->source.attr("records_gradients")().is(Py_True))
    raise_value_error("{0} requires a gradient, which anygemm does not compute; pass {0}.detach()", name_);
  conjugated_ = is_complex(type_) && object_.attr(is_conj)().is(Py_True);
  negated_ = object_.attr(is_neg)().is(Py_True);
}

bool Array::is_empty() const { return std::ranges::contains(shape(), 0); }

Extent Array::extent() const {
  if (is_empty()) return {};
  const auto first = reinterpret_cast<std::uintptr_t>(data());
  Extent result{first, first + size_of(type_)};
  for (int axis = 0; axis < axes(); ++axis)
    (stride(axis) < 0 ? result.begin : result.end) += (shape()[axis] - 1) * stride(axis) * size_of(type_);
  return result;
}

bool Array::runs_forward() const {
  return !negated_ && std::ranges::none_of(strides_, [](Index stride) { return stride < 0; });
}

void Array::require_writable() const {
  if (!writable_) raise_value_error("{} is read-only", name_);
  for (int axis = 0; axis < axes(); ++axis) {
    if (stride(axis) == 0 && shape()[axis] > 1 && !is_empty())
      raise_value_error("{} is broadcast along axis {}, so it cannot be written", name_, axis);
  }
}

void Array::require_result(Shape shape, Type type) const {
  if (type_ != type) raise_type_error("{} is {}, but the result is {}", name_, name_of(type_), name_of(type));
  if (!std::ranges::equal(this->shape(), shape))
    raise_value_error("{} has the shape {}, but the result has {}", name_, text_of(this->shape()), text_of(shape));
  require_writable();
}

void Array::mark_written() const {
  if (!kind_->mark_written.is_none()) kind_->mark_written(nb::make_tuple(object_));
}

void Array::wait() const {
  if (gpu_ >= 0) kind_->source.attr("wait")(gpu_);
}

Array Array::fresh(Shape shape, Type type, const char* name) const {
  const nb::object lengths = nb::steal(PyTuple_New(std::ssize(shape)));
  if (!lengths.is_valid()) throw nb::python_error();
  for (Index axis = 0; axis < std::ssize(shape); ++axis)
    PyTuple_SetItem(lengths.ptr(), axis, nb::int_(shape[axis]).release().ptr());
  return {kind_->empty(object_, lengths, name_of(type)), name};
}

Array Array::dense_copy(Type type) const {
  Array copy = fresh(shape(), type, name_);
  copy.assign(*this);
  // Borrowed anew, so that a library that orders streams on export covers the assignment.
  return {copy.object_, name_};
}

void Array::assign(const Array& values) const { kind_->source.attr("assign")(object_, values.object_); }

}  // namespace anygemm::python
