#include "dropin/scalapack/arguments.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <utility>

namespace anygemm::dropin::scalapack {
namespace {

/// The entries of the longer descriptor, whose first blocks have a size of their own.
enum Entry : std::uint8_t {
  kForm,
  kContext,
  kRows,
  kCols,
  kFirstRowBlock,
  kFirstColBlock,
  kRowBlock,
  kColBlock,
  kRowSource,
  kColSource,
  kLd
};
using Descriptor = std::array<int, kLd + 1>;

constexpr int kShortForm = 1;
constexpr int kLongForm = 2;

/// Of an unknown form, whose length is unknown too, it reads only the first two entries.
Descriptor long_form_of(const int* d) {
  if (d[kForm] == kShortForm) return {kLongForm, d[1], d[2], d[3], d[4], d[5], d[4], d[5], d[6], d[7], d[8]};
  Descriptor all{};
  std::copy_n(d, d[kForm] == kLongForm ? all.size() : 2, all.begin());
  return all;
}

anygemm_axis rows_of(const Descriptor& d) { return {d[kRows], d[kRowBlock], d[kRowSource], d[kFirstRowBlock]}; }
anygemm_axis cols_of(const Descriptor& d) { return {d[kCols], d[kColBlock], d[kColSource], d[kFirstColBlock]}; }

/// How many of the indices below `end` a part has.
std::int64_t count(const anygemm_axis& axis, int parts, int part, std::int64_t end) {
  return GridShape{parts}.deal_rows(axis.length, {axis.block, axis.source, axis.first_block}).count(part, end);
}

/// 0 for a bad letter.
anygemm_op op_of(char letter) {
  switch (letter | ('a' - 'A')) {
    case 'n': return ANYGEMM_NO_TRANS;
    case 't': return ANYGEMM_TRANS;
    case 'c': return ANYGEMM_CONJ_TRANS;
    default: return 0;
  }
}

/// Of several faults, PBLAS reports the one that comes first in the call.
class Faults {
 public:
  void note(bool is_bad, int position) { note_rank(is_bad, position * kEntries); }
  void note(bool is_bad, int position, Entry entry) { note_rank(is_bad, position * kEntries + entry + 1); }
  [[nodiscard]] bool any() const { return first_ != kNone; }
  [[nodiscard]] int info() const { return !any() ? 0 : first_ % kEntries == 0 ? first_ / kEntries : first_; }

 private:
  static constexpr int kEntries = 100;
  static constexpr int kNone = std::numeric_limits<int>::max();

  void note_rank(bool is_bad, int rank) { first_ = is_bad ? std::min(first_, rank) : first_; }

  int first_ = kNone;
};

/// `position` is that of the descriptor, which follows the first row and column.
void check(const Operand& x, const anygemm_matrix& size, int position, const Place& place, Faults& faults) {
  const Descriptor d = long_form_of(x.descriptor);
  faults.note(*x.row < 1, position - 2);
  faults.note(*x.col < 1, position - 1);
  faults.note(d[kForm] != kLongForm, position, kForm);
  if (d[kForm] != kLongForm) return;

  const bool is_empty = size.rows == 0 || size.cols == 0;
  faults.note(d[kContext] != place.context, position, kContext);
  for (const Entry length : {kRows, kCols}) faults.note(d[length] < (is_empty ? 0 : 1), position, length);
  for (const Entry positive : {kFirstRowBlock, kFirstColBlock, kRowBlock, kColBlock, kLd})
    faults.note(d[positive] < 1, position, positive);
  faults.note(d[kRowSource] < ANYGEMM_REPLICATED || d[kRowSource] >= place.shape.rows, position, kRowSource);
  faults.note(d[kColSource] < ANYGEMM_REPLICATED || d[kColSource] >= place.shape.cols, position, kColSource);
  if (is_empty || d[kRows] < 1 || d[kCols] < 1) return;

  faults.note(size.rows + *x.row - 1 > d[kRows], position - 2);
  faults.note(size.cols + *x.col - 1 > d[kCols], position - 1);
  if (faults.any() || count(cols_of(d), place.shape.cols, place.col, d[kCols]) == 0) return;
  faults.note(d[kLd] < count(rows_of(d), place.shape.rows, place.row, d[kRows]), position, kLd);
}

}  // namespace

Call outline_of(const Arguments& x, anygemm_type type) {
  const auto stored = [&](anygemm_op op, int rows, int cols) -> anygemm_matrix {
    if (op != ANYGEMM_NO_TRANS) std::swap(rows, cols);
    return {.type = type, .layout = ANYGEMM_COL_MAJOR, .op = op, .rows = rows, .cols = cols};
  };
  return {.alpha = scalar_at(x.alpha, type),
          .beta = scalar_at(x.beta, type),
          .a = stored(op_of(*x.op_a), *x.m, *x.k),
          .b = stored(op_of(*x.op_b), *x.k, *x.n),
          .c = stored(ANYGEMM_NO_TRANS, *x.m, *x.n)};
}

int first_bad(const Arguments& x, const Call& outline, const Place& place) {
  Faults faults;
  int position = 0;
  for (const bool is_bad : {outline.a.op == 0, outline.b.op == 0, *x.m < 0, *x.n < 0, *x.k < 0})
    faults.note(is_bad, ++position);
  check(x.a, outline.a, 10, place, faults);
  check(x.b, outline.b, 14, place, faults);
  check(x.c, outline.c, 19, place, faults);
  return faults.info();
}

Submatrix::Submatrix(const Operand& operand, const anygemm_matrix& outline)
    : whole_{.rows = {outline.rows}, .cols = {outline.cols}, .type = outline.type, .op = outline.op},
      window_{0, 0, outline.rows, outline.cols} {
  // PBLAS lets an empty submatrix lie outside its matrix.
  whole_.ld = std::max<std::int64_t>(outline.rows, 1);
  if (outline.rows == 0 || outline.cols == 0) return;
  const Descriptor d = long_form_of(operand.descriptor);
  whole_.rows = rows_of(d);
  whole_.cols = cols_of(d);
  whole_.data = operand.data;
  whole_.ld = d[kLd];
  window_.row = *operand.row - 1;
  window_.col = *operand.col - 1;
}

anygemm_distributed Submatrix::on(const anygemm_grid* grid) const {
  anygemm_distributed x = whole_;
  x.grid = grid;
  x.window = &window_;
  return x;
}

anygemm_matrix Submatrix::part_at(const Place& place) const {
  const auto rows_before = [&](std::int64_t end) { return count(whole_.rows, place.shape.rows, place.row, end); };
  const auto cols_before = [&](std::int64_t end) { return count(whole_.cols, place.shape.cols, place.col, end); };
  anygemm_matrix part{.type = whole_.type,
                      .layout = ANYGEMM_COL_MAJOR,
                      .op = whole_.op,
                      .rows = rows_before(window_.row + window_.rows) - rows_before(window_.row),
                      .cols = cols_before(window_.col + window_.cols) - cols_before(window_.col),
                      .ld = whole_.ld};
  if (part.rows == 0 || part.cols == 0 || whole_.data == nullptr) return part;
  const std::int64_t offset = rows_before(window_.row) + cols_before(window_.col) * whole_.ld;
  part.data = static_cast<const char*>(whole_.data) + offset * size_of(type_of(part.type));
  return part;
}

}  // namespace anygemm::dropin::scalapack
