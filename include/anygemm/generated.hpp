// Operands that are never stored whole: the engine asks for one panel at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "anygemm/operand.hpp"
#include "anygemm/view.hpp"

namespace anygemm {

/// Entry (i, j) of the panel, at `data[i + j * ld]`, is entry (`row` + i, `col` + j) of the generated matrix.
template <class T>
struct Panel {
  T* data;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t ld;
  std::int64_t row;
  std::int64_t col;
  void* stream;  ///< For a device callback: the `cudaStream_t` to fill on. Its device is current.
  int device;

  constexpr T& operator()(std::int64_t i, std::int64_t j) const { return data[i + j * ld]; }
};

template <class T>
class Generated {
 public:
  using value_type = T;
  /// It must not call anygemm.
  using Fill = std::function<void(const Panel<T>&)>;

  Generated(std::int64_t rows, std::int64_t cols) : shape_{nullptr, type_of<T>(), rows, cols, rows} {}

  /// The same matrix, with a callback that fills panels in host memory.
  [[nodiscard]] Generated on_host(Fill fill) const {
    return changed([&](Generated& copy) { copy.generator_.on_host = erased(std::move(fill)); });
  }
  /// The same matrix, with a callback that queues work on `Panel::stream` to fill panels in a GPU's memory.
  [[nodiscard]] Generated on_device(Fill fill) const {
    return changed([&](Generated& copy) { copy.generator_.on_device = erased(std::move(fill)); });
  }
  /// Lets several threads call back at once.
  [[nodiscard]] Generated concurrent() const {
    return changed([](Generated& copy) { copy.generator_.concurrent = true; });
  }

  [[nodiscard]] Generated t() const {
    return changed([](Generated& copy) { copy.shape_ = copy.shape_.t(); });
  }
  [[nodiscard]] Generated conj() const {
    return changed([](Generated& copy) { copy.shape_ = copy.shape_.conj(); });
  }
  [[nodiscard]] Generated h() const { return t().conj(); }

  /// Valid while this object is.
  [[nodiscard]] Operand operand() const { return {shape_, generator_}; }

 private:
  template <class Change>
  [[nodiscard]] Generated changed(const Change& change) const {
    Generated copy = *this;
    change(copy);
    return copy;
  }

  static std::function<void(const AnyPanel&)> erased(Fill fill) {
    if (!fill) return {};
    return [typed = std::move(fill)](const AnyPanel& panel) {
      const Matrix& x = panel.matrix;
      typed({static_cast<T*>(x.data), x.rows, x.cols, x.ld, panel.row, panel.col, panel.stream, panel.device});
    };
  }

  Matrix shape_;
  Generator generator_;
};

template <class T>
Generated<T> generated(std::int64_t rows, std::int64_t cols, typename Generated<T>::Fill on_host) {
  return Generated<T>(rows, cols).on_host(std::move(on_host));
}

/// Needs a GPU, unless `on_host` adds a second callback.
template <class T>
Generated<T> generated_on_device(std::int64_t rows, std::int64_t cols, typename Generated<T>::Fill on_device) {
  return Generated<T>(rows, cols).on_device(std::move(on_device));
}

}  // namespace anygemm
