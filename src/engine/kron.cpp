// kron(v^T, P) B = P W, where W(p, c) is the sum over j of v(j) B(p + j cols(P), c). Both are ordinary products.
#include "engine/kron.hpp"

#include <algorithm>
#include <optional>

#include "anygemm/error.hpp"
#include "core/storage.hpp"
#include "engine/dispatch.hpp"
#include "engine/regions.hpp"
#include "engine/registry.hpp"

namespace anygemm::engine {
namespace {

/// W as a batch of products over the runs of B. `w` has the orientation and the conjugation of `b`, so that B is taken
/// as it is stored.
Product contraction(const Matrix& v, const Matrix& b, const Matrix& w) {
  const Index width = w.rows;
  if (b.row_major) {
    // Member p has the rows p, p + width, ... of B.
    const Matrix rows{b.data, b.type, v.rows, b.cols, width * b.ld, true, b.conjugated, width, b.ld};
    return make_product(1, v.t(), rows, 0, {w.data, w.type, 1, w.cols, w.ld, true, w.conjugated, width, w.ld});
  }
  // Member c is column c of B, folded into `width` rows.
  const Matrix columns{b.data, b.type, width, v.rows, width, false, b.conjugated, b.cols, b.ld};
  return make_product(1, columns, v, 0, {w.data, w.type, width, 1, w.ld, false, w.conjugated, w.cols, w.ld});
}

/// W lies with B or C if a GPU holds one of them, so that nothing else has to move.
Station& station_for(const Engine& engine, const Matrix& b, const Matrix& c, const CallOptions& call) {
  if (call.stream) return engine.home();
  for (const Location place : {locate(b), locate(c)}) {
    if (Station* owner = engine.owner_of(place)) return *owner;
  }
  return cpu_station();
}

}  // namespace

Report kron_gemm(const Engine& engine, Scalar alpha, Matrix v, Matrix p, Matrix b, Scalar beta, Matrix c,
                 const CallOptions& call) {
  redirect_to_copy(v, 'v');
  redirect_to_copy(p, 'P');
  redirect_to_copy(b, 'B');
  redirect_to_copy(c, 'C');
  Station& station = station_for(engine, b, c, call);
  const std::unique_ptr<Queue> queue = station.device().open_queue(call.stream);
  if (queue->capturing()) throw Error(Status::invalid_argument, "kron needs workspace, which graph capture forbids");

  Turn turn(station, *queue);
  const Index column_bytes = p.cols * size_of(p.type);
  const Index budget = engine.budget(station);
  Index width = std::min(b.cols, std::max(budget / 4, std::min(budget / 2, column_bytes)) / column_bytes);
  char* workspace = nullptr;
  for (; width > 0; width /= 2) {
    workspace = turn.acquire(width * column_bytes);
    if (workspace != nullptr) break;
  }
  if (workspace == nullptr) throw Error(Status::out_of_memory, "there is no room for one column of v^T B");
  if (!call.stream) queue->finish();  // The products then have queues of their own.

  // On a GPU the turn covers the two products as well.
  std::optional<Nested> nested;
  if (!station.worker().is_cpu) nested.emplace();
  const CallOptions inner{call.stream};
  Report report;
  for (Index col = 0; col < b.cols; col += width) {
    const Matrix part = b.block(0, col, b.rows, std::min(width, b.cols - col));
    const Matrix w = dense_like(part.block(0, 0, p.cols, part.cols), workspace);
    merge(report, engine.gemm(contraction(v, part, w), inner, width * column_bytes));
    merge(report, engine.gemm(make_product(alpha, p, w, beta, c.block(0, col, c.rows, part.cols)), inner,
                              width * column_bytes));
  }
  report.workspace_bytes += width * column_bytes;
  turn.end(!call.stream);
  return report;
}

}  // namespace anygemm::engine
