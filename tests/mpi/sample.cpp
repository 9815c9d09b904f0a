#include "sample.hpp"

#include <cmath>

#include "support/hash.hpp"

namespace anygemm::test {
namespace {

std::vector<Index> dealt_to(int part, int parts, Index length, const Dealing& how) {
  const Index block = how.block > 0 ? how.block : ceil_div(length, parts);
  std::vector<Index> indices;
  Index left = how.first_block > 0 ? how.first_block : block;
  int owner = how.source;
  for (Index i = 0; i < length; ++i) {
    if (owner == part || how.source == Dealing::kReplicated) indices.push_back(i);
    if (--left > 0) continue;
    left = block;
    owner = (owner + 1) % parts;
  }
  return indices;
}

int row_in(const GridShape& grid) {
  return grid.order == GridOrder::by_rows ? my_rank() / grid.cols : my_rank() % grid.rows;
}
int col_in(const GridShape& grid) {
  return grid.order == GridOrder::by_rows ? my_rank() % grid.cols : my_rank() / grid.rows;
}

}  // namespace

int my_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int rank_count() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

Index summed(Index own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return own;
}

std::vector<Grid> all_grids() {
  std::vector<Grid> grids;
  for (int rows = 1; rows <= rank_count(); ++rows) {
    if (rank_count() % rows != 0) continue;
    for (const GridOrder order : {GridOrder::by_rows, GridOrder::by_columns}) {
      grids.emplace_back(MPI_COMM_WORLD, GridShape{rows, rank_count() / rows, order});
    }
  }
  return grids;
}

Form random_form(Dice& dice, const GridShape& grid, std::optional<Memory> memory) {
  const auto dealing = [&](int parts) -> Dealing {
    constexpr Index kBlocks[] = {0, 1, 2, 3, 4, 4, 7, 1000};
    return {kBlocks[dice.below(8)], dice.below(8) == 0 ? Dealing::kReplicated : dice.below(parts),
            dice.below(4) == 0 ? dice.below(12) : 0};
  };
  const auto offset = [&] { return dice.below(2) == 0 ? 0 : dice.below(9); };
  const std::uint64_t own = hash(dice.below(1000), my_rank());
  return {dealing(grid.rows),
          dealing(grid.cols),
          offset(),
          offset(),
          offset(),
          dice.below(2) == 0,
          dice.below(3) == 0,
          memory.value_or(kMemories[own % 4]),
          static_cast<Index>(own / 4 % 3)};
}

Sample::Sample(const Grid& grid, Type type, Index rows, Index cols, const Form& form, const Values& values)
    : form_(form),
      type_(type),
      height_(form.transposed ? cols : rows),
      width_(form.transposed ? rows : cols),
      my_rows_(dealt_to(row_in(grid.shape()), grid.shape().rows, form.row + height_ + form.margin, form.by_row)),
      my_cols_(dealt_to(col_in(grid.shape()), grid.shape().cols, form.col + width_ + form.margin, form.by_col)),
      local_({.type = type, .rows = std::ssize(my_rows_), .cols = std::ssize(my_cols_)},
             {.memory = form.memory, .padding = form.padding}, stored(values)),
      view_(grid.layout(form.row + height_ + form.margin, form.col + width_ + form.margin, form.by_row, form.by_col)
                .at(my_rows_.empty() || my_cols_.empty() ? nullptr : local_.matrix().data, type, local_.matrix().ld)
                .block(form.row, form.col, height_, width_)) {
  if (form.transposed) view_ = view_.t();
  if (form.conjugated) view_ = view_.conj();
}

Values Sample::stored(const Values& values) const {
  return [this, values](Index, Index local_row, Index local_col) -> Scalar {
    const Index row = my_rows_[local_row] - form_.row;
    const Index col = my_cols_[local_col] - form_.col;
    if (row < 0 || row >= height_ || col < 0 || col >= width_) return 77;
    if (!values) return type_ == Type::i32 ? 55 : NAN;
    const Scalar x = form_.transposed ? values(0, col, row) : values(0, row, col);
    return form_.conjugated ? std::conj(x) : x;
  };
}

}  // namespace anygemm::test
