#include "engine/probe.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <random>

#include "core/storage.hpp"
#include "core/types.hpp"
#include "cpu/widen.hpp"
#include "engine/callbacks.hpp"
#include "engine/elementwise.hpp"

namespace anygemm::engine {
namespace {

constexpr Index kTileEntries = Index{1} << 20;

template <class T>
void add_term(Weighed& sum, T entry, const Weighed& factor) {
  const Complex<double> x = widened(entry);
  if constexpr (kParts<T> == 2)
    sum.value = sum.value + x * factor.value;
  else
    sum.value.re += x.re * factor.value.re;
  sum.weight += (std::abs(x.re) + std::abs(x.im)) * factor.weight;
}

/// Walks a matrix as it is stored.
class Walk {
 public:
  Walk(const Engine& engine, const Factor& x, const Probe& probe, const CallOptions& call)
      : engine_(engine),
        x_(x),
        probe_(probe),
        call_{call.stream},
        stored_(as_stored(x.matrix)),
        result_(x.matrix.rows),
        room_(std::min(kTileEntries, stored_.rows * stored_.cols)),
        buffer_(std::make_unique_for_overwrite<Complex<double>[]>(2 * room_)) {}

  Probe run() && {
    if (is_empty(stored_)) return std::move(result_);
    const Index height = std::min(stored_.rows, room_);
    const Index width = x_.triangle ? 1 : room_ / height;
    for (Index col = 0; col < stored_.cols; col += width) {
      Run rows{0, stored_.rows};
      if (x_.triangle) rows = run_in(x_.matrix.row_major ? x_.triangle->t() : *x_.triangle, col);
      for (Index row = rows.first; row < rows.first + rows.count; row += height) {
        take(row, col, std::min(height, rows.first + rows.count - row), std::min(width, stored_.cols - col));
      }
      if (x_.triangle && x_.triangle->unit_diagonal) add_term(result_[col], Complex<double>{1, 0}, probe_[col]);
    }
    return std::move(result_);
  }

 private:
  void take(Index row, Index col, Index rows, Index cols) {
    const Matrix tile = stored_.block(row, col, rows, cols);
    const Matrix copy = dense_like(tile, buffer_.get());
    if (x_.generator == nullptr) {
      add(engine_, 1, tile, 0, copy, call_);
    } else {
      callbacks_.fill(*x_.generator, {copy, row, col}, false);
    }
    const Matrix plain = cpu::widen(copy, buffer_.get() + room_);

    visit_type(plain.type, [&]<class T>(T) {
      const T* entry = static_cast<const T*>(plain.data);
      for (Index j = col; j < col + cols; ++j) {
        for (Index i = row; i < row + rows; ++i) {
          add_term(result_[x_.matrix.row_major ? j : i], conjugate_if(x_.matrix.conjugated, *entry++),
                   probe_[x_.matrix.row_major ? i : j]);
        }
      }
    });
  }

  const Engine& engine_;
  const Factor& x_;
  const Probe& probe_;
  CallOptions call_;
  Matrix stored_;
  Probe result_;
  Index room_;
  std::unique_ptr<Complex<double>[]> buffer_;
  Callbacks callbacks_;
};

}  // namespace

Probe random_probe(Index length) {
  constexpr int kLeast = 512;
  static std::atomic<unsigned> seed = 0;
  std::mt19937 random(++seed);
  Probe probe(length);
  for (Weighed& entry : probe) {
    entry.weight = static_cast<double>(kLeast + random() % kLeast);
    entry.value.re = random() % 2 == 0 ? entry.weight : -entry.weight;
  }
  return probe;
}

Probe apply(const Engine& engine, const Factor& x, const Probe& probe, const CallOptions& call) {
  return Walk(engine, x, probe, call).run();
}

}  // namespace anygemm::engine
