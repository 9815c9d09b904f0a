// The C entry points.
#include <optional>
#include <string>

#include "anygemm/anygemm_mpi.h"
#include "anygemm/mpi.hpp"
#include "api/c/arguments.hpp"
#include "api/c/context.hpp"
#include "api/c/status.hpp"
#include "mpi/c_grid.hpp"
#include "mpi/layout.hpp"
#include "mpi/team.hpp"

namespace anygemm::c_api {
namespace {

Dealing dealing_of(const anygemm_axis& axis) { return {axis.block, axis.source, axis.first_block}; }

/// Empty if it is not valid.
std::optional<Axis> axis_of(const anygemm_axis* axis, int parts) {
  if (axis == nullptr || parts < 1 || !mpi::flaw_of(axis->length, dealing_of(*axis), parts, "").empty()) return {};
  return GridShape{parts}.deal_rows(axis->length, dealing_of(*axis));
}

const Grid& grid_of(const anygemm_distributed* x, const char* name) {
  return required(required(x, name).grid, std::string("the grid of ") + name).grid;
}

/// What goes wrong here must reach the other ranks, so it becomes a flaw of a matrix on `grid`.
AnyDistributed distributed_of(const anygemm_distributed* x, const char* name, const Grid& grid) {
  try {
    const Grid& own = grid_of(x, name);
    const anygemm_matrix form{.type = x->type, .layout = ANYGEMM_COL_MAJOR, .op = x->op};
    const Matrix like = matrix_of(&form, name);
    AnyDistributed stored = own.layout(x->rows.length, x->cols.length, dealing_of(x->rows), dealing_of(x->cols))
                                .at(x->data, like.type, x->ld);
    if (const anygemm_window* part = x->window) stored = stored.block(part->row, part->col, part->rows, part->cols);
    stored.local.conjugated = like.conjugated;
    return like.row_major ? stored.t() : stored;
  } catch (const Error& error) {
    return {grid, {}, {}, {}, error.what()};
  }
}

/// The default context is made on first use, which can fail on one rank alone.
const Context& common_context(const anygemm_context* context, const Grid& grid) {
  const Context* found = nullptr;
  grid.team().agree(mpi::failure_of([&] { found = &context_of(context); }));
  return *found;
}

void deliver(const Sharing& done, anygemm_sharing* sharing) {
  if (sharing != nullptr) *sharing = {done.scheme, done.transport, done.steps, done.buffer_bytes, done.exchanged_bytes};
}

/// Reads `whole` on the root, and makes a failure a flaw of `x`.
Matrix whole_of(const anygemm_matrix* whole, int root, AnyDistributed& x) {
  try {
    return x.grid.rank() == root ? matrix_of(whole, "the whole matrix") : Matrix{};
  } catch (const Error& error) {
    x.flaw = error.what();
    return {};
  }
}

}  // namespace
}  // namespace anygemm::c_api

using namespace anygemm;
using namespace anygemm::c_api;

anygemm_status anygemm_grid_create(MPI_Comm communicator, int32_t rows, int32_t cols, anygemm_layout order,
                                   anygemm_transport transport, anygemm_grid** grid) {
  return guarded([&] {
    required(grid, "grid") = nullptr;
    const auto choice = transport == ANYGEMM_TRANSPORT_UNSET
                            ? std::nullopt
                            : std::optional(static_cast<Transport>(transport - ANYGEMM_TRANSPORT_AUTO));
    *grid =
        new anygemm_grid{Grid(communicator, {rows, cols, static_cast<GridOrder>(order - ANYGEMM_ROW_MAJOR)}, choice)};
  });
}

anygemm_status anygemm_grid_create_fortran(int32_t communicator, int32_t rows, int32_t cols, anygemm_layout order,
                                           anygemm_transport transport, anygemm_grid** grid) {
  return anygemm_grid_create(mpi::is_running() ? MPI_Comm_f2c(communicator) : MPI_COMM_NULL, rows, cols, order,
                             transport, grid);
}

void anygemm_grid_destroy(anygemm_grid* grid) { delete grid; }

anygemm_status anygemm_grid_position(const anygemm_grid* grid, int32_t* row, int32_t* col) {
  return guarded([&] {
    required(row, "row") = required(grid, "grid").grid.row();
    required(col, "col") = grid->grid.col();
  });
}

int64_t anygemm_numroc(const anygemm_axis* axis, int32_t parts, int32_t part) {
  const std::optional<Axis> dealt = axis_of(axis, parts);
  return dealt && part >= 0 && part < parts ? dealt->count(part) : -1;
}

int32_t anygemm_index_owner(const anygemm_axis* axis, int32_t parts, int64_t index) {
  const std::optional<Axis> dealt = axis_of(axis, parts);
  return dealt && index >= 0 && index < dealt->length ? dealt->owner(index) : -1;
}

int64_t anygemm_index_local(const anygemm_axis* axis, int32_t parts, int64_t index) {
  return anygemm_index_owner(axis, parts, index) < 0 ? -1 : axis_of(axis, parts)->local(index);
}

int64_t anygemm_index_global(const anygemm_axis* axis, int32_t parts, int32_t part, int64_t local) {
  return local >= 0 && local < anygemm_numroc(axis, parts, part) ? axis_of(axis, parts)->global(part, local) : -1;
}

anygemm_status anygemm_pgemm(const anygemm_context* context, anygemm_scalar alpha, const anygemm_distributed* a,
                             const anygemm_distributed* b, anygemm_scalar beta, const anygemm_distributed* c,
                             anygemm_sharing* sharing, anygemm_report* report) {
  return guarded([&] {
    const Grid& grid = grid_of(c, "C");
    const DistributedReport done = gemm(common_context(context, grid), scalar_of(alpha), distributed_of(a, "A", grid),
                                        distributed_of(b, "B", grid), scalar_of(beta), distributed_of(c, "C", grid));
    deliver(done, report);
    deliver(done.sharing, sharing);
  });
}

anygemm_status anygemm_pgemm_plan(const anygemm_context* context, const anygemm_distributed* a,
                                  const anygemm_distributed* b, const anygemm_distributed* c,
                                  anygemm_sharing* sharing) {
  return guarded([&] {
    const Grid& grid = grid_of(c, "C");
    deliver(plan_gemm(common_context(context, grid), distributed_of(a, "A", grid), distributed_of(b, "B", grid),
                      distributed_of(c, "C", grid)),
            sharing);
  });
}

anygemm_status anygemm_padd(const anygemm_context* context, anygemm_scalar alpha, const anygemm_distributed* a,
                            anygemm_scalar beta, const anygemm_distributed* c, anygemm_sharing* sharing) {
  return guarded([&] {
    const Grid& grid = grid_of(c, "C");
    deliver(add(common_context(context, grid), scalar_of(alpha), distributed_of(a, "A", grid), scalar_of(beta),
                distributed_of(c, "C", grid)),
            sharing);
  });
}

anygemm_status anygemm_pcopy(const anygemm_context* context, const anygemm_distributed* a, const anygemm_distributed* c,
                             anygemm_sharing* sharing) {
  return guarded([&] {
    const Grid& grid = grid_of(c, "C");
    deliver(copy(common_context(context, grid), distributed_of(a, "A", grid), distributed_of(c, "C", grid)), sharing);
  });
}

anygemm_status anygemm_scatter(const anygemm_context* context, const anygemm_matrix* whole, int32_t root,
                               const anygemm_distributed* c) {
  return guarded([&] {
    AnyDistributed to = distributed_of(c, "C", grid_of(c, "C"));
    const Matrix from = whole_of(whole, root, to);
    scatter(common_context(context, to.grid), from, root, to);
  });
}

anygemm_status anygemm_gather(const anygemm_context* context, const anygemm_distributed* a, const anygemm_matrix* whole,
                              int32_t root) {
  return guarded([&] {
    AnyDistributed from = distributed_of(a, "A", grid_of(a, "A"));
    const Matrix to = whole_of(whole, root, from);
    gather(common_context(context, from.grid), from, to, root);
  });
}
