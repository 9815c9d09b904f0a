// A caller's array, borrowed through DLPack.
#pragma once

#include <fmt/core.h>

#include <array>
#include <memory>
#include <span>
#include <string>

#include "anygemm/matrix.hpp"
#include "core/arithmetic.hpp"
#include "kind.hpp"

namespace anygemm::python {

inline constexpr int kMostAxes = 32;

/// A list with at most one entry for each axis. It keeps the heap out of small calls.
template <class T>
class PerAxis {
 public:
  void push_back(const T& item) { items_.at(size_++) = item; }
  void pop_back() { --size_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] T* begin() { return items_.data(); }
  [[nodiscard]] T* end() { return begin() + size_; }
  [[nodiscard]] const T* begin() const { return items_.data(); }
  [[nodiscard]] const T* end() const { return begin() + size_; }
  T& operator[](int i) { return items_[i]; }
  const T& operator[](int i) const { return items_[i]; }

 private:
  std::array<T, kMostAxes> items_;
  int size_ = 0;
};

using Shape = std::span<const Index>;

/// As Python prints it.
std::string text_of(Shape shape);

template <class... Arguments>
[[noreturn]] void raise_value_error(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw nb::value_error(fmt::format(format, std::forward<Arguments>(arguments)...).c_str());
}

template <class... Arguments>
[[noreturn]] void raise_type_error(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw nb::type_error(fmt::format(format, std::forward<Arguments>(arguments)...).c_str());
}

/// The addresses from an array's first byte to past its last.
struct Extent {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  [[nodiscard]] bool meets(const Extent& other) const { return begin < other.end && other.begin < end; }
};

/// Keeps the memory alive. Only its plain accessors may be used without the GIL.
class Array {
 public:
  /// `name` is the argument's, for errors.
  Array(nb::handle object, const char* name);

  [[nodiscard]] nb::handle object() const { return object_; }
  [[nodiscard]] const Kind& kind() const { return *kind_; }
  [[nodiscard]] const char* name() const { return name_; }

  [[nodiscard]] char* data() const { return static_cast<char*>(tensor_->data) + tensor_->byte_offset; }
  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] int axes() const { return tensor_->ndim; }
  [[nodiscard]] Shape shape() const { return {tensor_->shape, static_cast<std::size_t>(axes())}; }
  /// In elements; 0 for an axis of one entry.
  [[nodiscard]] Index stride(int axis) const { return strides_[axis]; }
  [[nodiscard]] bool is_empty() const;
  [[nodiscard]] Extent extent() const;
  /// The owner's index, or -1 in host memory.
  [[nodiscard]] int gpu() const { return gpu_; }

  /// PyTorch stores this as a flag, which DLPack does not carry.
  [[nodiscard]] bool is_conjugated() const { return conjugated_; }

  /// No stride is negative, and the numbers are as they are stored, up to conjugation.
  [[nodiscard]] bool runs_forward() const;

  void require_writable() const;
  /// Writable, and of this shape and type.
  void require_result(Shape shape, Type type) const;
  void mark_written() const;
  /// Blocks until the array's library has done the work that it has queued.
  void wait() const;

  /// A new C array of this kind, on this device.
  [[nodiscard]] Array fresh(Shape shape, Type type, const char* name) const;
  /// The same with this array's values.
  [[nodiscard]] Array dense_copy(Type type) const;
  void assign(const Array& values) const;

 private:
  void borrow();
  void read_torch_flags();

  nb::object object_;
  const Kind* kind_;
  const char* name_;
  nb::object capsule_;  ///< Left unconsumed, so that it frees the tensor.
  std::unique_ptr<dlpack::VersionedTensor, void (*)(dlpack::VersionedTensor*)> exchanged_{nullptr, nullptr};
  const dlpack::Tensor* tensor_ = nullptr;
  PerAxis<Index> strides_;
  Type type_ = Type::f64;
  int gpu_ = -1;
  bool writable_ = true;
  bool conjugated_ = false;
  bool negated_ = false;
};

}  // namespace anygemm::python
