// The C++ entry points.
#include <fmt/core.h>

#include <array>
#include <string>

#include "api/entry.hpp"
#include "core/checks.hpp"
#include "engine/dispatch.hpp"
#include "engine/engine.hpp"
#include "mpi/operation.hpp"

namespace anygemm {
namespace {

Sharing perform(const char* name, const Context& context, const mpi::Task& task) {
  const auto operation = [&] {
    std::string shapes;
    for (const AnyDistributed& x : task.operands)
      shapes += describe({nullptr, x.local.type, x.rows.length, x.cols.length}) + ", ";
    return fmt::format("distributed {} of {}on {}", name, shapes, devices_of(context));
  };
  return enter(operation, [&] {
    mpi::Operation collective(context, task);
    if (!task.only_plans) collective.run();
    return collective.sharing();
  });
}

/// An empty matrix, on which a local call checks only its types and scalars.
Matrix typed_like(const AnyDistributed& x) { return {nullptr, x.local.type}; }

mpi::Task product_task(Scalar alpha, const AnyDistributed& a, const AnyDistributed& b, Scalar beta,
                       const AnyDistributed& c) {
  return {{a, b, c}, alpha, beta, [=, &a, &b, &c] {
            make_product(alpha, typed_like(a), typed_like(b), beta, typed_like(c));
          }};
}

/// `whole` as a distributed matrix like `like`.
AnyDistributed on_root(const Matrix& whole, int root, const AnyDistributed& like) {
  // Only the root knows how its matrix is stored.
  const bool is_root = like.grid.rank() == root;
  std::array<Index, 2> flags = {is_root && !whole.row_major ? 0 : 1, is_root && !whole.conjugated ? 0 : 1};
  like.grid.team().agree(nullptr, flags);
  const Index rows = like.rows.length;
  const Index cols = like.cols.length;
  AnyDistributed result = flags[0] == 1 ? like.grid.on_rank(cols, rows, root).at(nullptr, like.local.type, cols).t()
                                        : like.grid.on_rank(rows, cols, root).at(nullptr, like.local.type, rows);
  result.local.conjugated = flags[1] == 1;
  if (is_root) result.local = whole;
  if (!like.flaw.empty()) result.flaw = like.flaw;
  return result;
}

}  // namespace

DistributedReport gemm(const Context& context, Scalar alpha, const AnyDistributed& a, const AnyDistributed& b,
                       Scalar beta, const AnyDistributed& c) {
  DistributedReport report;
  mpi::Task task = product_task(alpha, a, b, beta, c);
  task.work = [&](std::span<const Matrix> tiles, Scalar keep, Index reserved) {
    engine::merge(report, context.engine().gemm(make_product(alpha, tiles[0], tiles[1], keep, tiles[2]), {}, reserved));
  };
  report.sharing = perform("gemm", context, task);
  if (*report.reason == '\0') report.reason = engine::kNothingToDo;
  return report;
}

Sharing plan_gemm(const Context& context, const AnyDistributed& a, const AnyDistributed& b, const AnyDistributed& c) {
  mpi::Task task = product_task(1, a, b, 0, c);
  task.only_plans = true;
  return perform("gemm", context, task);
}

Sharing add(const Context& context, Scalar alpha, const AnyDistributed& a, Scalar beta, const AnyDistributed& c) {
  return perform(
      "add", context,
      {{a, c},
       alpha,
       beta,
       [&] { add(context, alpha, typed_like(a), beta, typed_like(c)); },
       [&](std::span<const Matrix> tiles, Scalar keep, Index) { add(context, alpha, tiles[0], keep, tiles[1]); }});
}

Sharing copy(const Context& context, const AnyDistributed& a, const AnyDistributed& c) {
  return perform("copy", context,
                 {{a, c},
                  1,
                  1,
                  [&] { copy(context, typed_like(a), typed_like(c)); },
                  [&](std::span<const Matrix> tiles, Scalar, Index) { copy(context, tiles[0], tiles[1]); }});
}

Sharing scatter(const Context& context, const Matrix& whole, int root, const AnyDistributed& c) {
  return copy(context, on_root(whole, root, c), c);
}

Sharing gather(const Context& context, const AnyDistributed& a, const Matrix& whole, int root) {
  return copy(context, a, on_root(whole, root, a));
}

}  // namespace anygemm
