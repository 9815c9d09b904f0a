// Grids, and the description of matrices on them.
#include <fmt/core.h>

#include <array>

#include "core/checks.hpp"
#include "core/settings.hpp"
#include "core/storage.hpp"
#include "mpi/layout.hpp"
#include "mpi/team.hpp"

namespace anygemm {

std::string mpi::flaw_of(Index length, const Dealing& how, int parts, const char* side) {
  constexpr Index kMostLength = Index{1} << 40;
  if (length < 0 || length > kMostLength)
    return fmt::format("it has {} {}, but must have from 0 to 2^40", length, side);
  if (how.block < 0 || how.first_block < 0) return fmt::format("a block of its {} has a negative size", side);
  if (how.source >= Dealing::kReplicated && how.source < parts) return "";
  return fmt::format("the source of its {0} is {1}, but the grid has {2} {0}", side, how.source, parts);
}

Grid::Grid(MPI_Comm communicator, const GridShape& shape, std::optional<Transport> transport)
    : team_(std::make_shared<mpi::Team>(communicator)), shape_(shape), rank_(team_->rank()) {
  const std::exception_ptr failure = mpi::failure_of([&] {
    if (shape.rows < 1 || Index{shape.rows} * shape.cols != team_->ranks()) {
      reject("a {} x {} grid does not fit a communicator of {} ranks", shape.rows, shape.cols, team_->ranks());
    }
    if (shape.order != GridOrder::by_rows && shape.order != GridOrder::by_columns)
      reject("the order is neither by rows nor by columns");
    team_->transport = resolve_transport(transport);
  });
  const Index choices =
      (Index{shape.rows} * 2 + static_cast<int>(shape.order)) * 3 + static_cast<int>(team_->transport);
  std::array<Index, 2> range = {choices, -choices};
  team_->agree(failure, range);
  if (range[0] != -range[1]) reject("the ranks differ in the grid's shape, order or transport");
}

Layout Grid::layout(Index rows, Index cols, const Dealing& by_row, const Dealing& by_col) const {
  std::string flaw = mpi::flaw_of(rows, by_row, shape_.rows, "rows");
  if (flaw.empty()) flaw = mpi::flaw_of(cols, by_col, shape_.cols, "columns");
  if (!flaw.empty()) return {*this, {}, {}, flaw};
  return {*this, shape_.deal_rows(rows, by_row), shape_.deal_cols(cols, by_col)};
}

Layout Grid::block_cyclic(Index rows, Index cols, Index block_rows, Index block_cols) const {
  return layout(rows, cols, {block_rows}, {block_cols});
}

Layout Grid::cyclic(Index rows, Index cols) const { return block_cyclic(rows, cols, 1, 1); }

Layout Grid::blocked(Index rows, Index cols) const { return layout(rows, cols, {}, {}); }

Layout Grid::on_rank(Index rows, Index cols, int root) const {
  if (root < 0 || root >= shape_.ranks()) return {*this, {}, {}, fmt::format("there is no rank {}", root)};
  return layout(rows, cols, {rows, shape_.deal_rows(0, {}).part_of(root)},
                {cols, shape_.deal_cols(0, {}).part_of(root)});
}

AnyDistributed AnyDistributed::block(Index row, Index col, Index height, Index width) const {
  if (!flaw.empty()) return *this;
  if (row < 0 || col < 0 || height < 0 || width < 0 || height > rows.length - row || width > cols.length - col) {
    return {grid, rows, cols, local,
            fmt::format("{} x {} at ({}, {}) is not inside a {} x {} matrix", height, width, row, col, rows.length,
                        cols.length)};
  }
  if (!is_empty(local) && local.ld < run_length(local)) {
    return {grid, rows, cols, local,
            fmt::format("its leading dimension is {}, but must be at least {}", local.ld, run_length(local))};
  }
  const auto before = [&](const Axis& axis, Index end) { return axis.count(axis.part_of(grid.rank()), end); };
  const Index first_row = before(rows, row);
  const Index first_col = before(cols, col);
  return {
      grid, rows.slice(row, height), cols.slice(col, width),
      local.block(first_row, first_col, before(rows, row + height) - first_row, before(cols, col + width) - first_col)};
}

}  // namespace anygemm
