#include "engine/blocks.hpp"

#include <optional>

#include "core/storage.hpp"
#include "engine/residue_route.hpp"

namespace anygemm::engine {
namespace {

/// Copies between two matrices of one shape and orientation, in as few copies as their strides allow.
void copy_matrix(Queue& queue, const Matrix& to, const Matrix& from) {
  const Index size = size_of(to.type);
  const Index length = run_length(to);
  const Index runs = run_count(to);
  if (to.batch_stride == to.ld * runs && from.batch_stride == from.ld * runs) {
    queue.copy({to.data, from.data, length * size, runs * to.batch, to.ld * size, from.ld * size});
  } else if (to.ld == length && from.ld == length && std::min(to.batch_stride, from.batch_stride) >= length * runs) {
    queue.copy({to.data, from.data, length * runs * size, to.batch, to.batch_stride * size, from.batch_stride * size});
  } else {
    for (Index p = 0; p < to.batch; ++p) {
      queue.copy({to.members(p, 1).data, from.members(p, 1).data, length * size, runs, to.ld * size, from.ld * size});
    }
  }
}

class BlockRunner {
 public:
  BlockRunner(const plan::Plan& plan, const Resources& resources) : plan_(plan), resources_(resources) {
    report_.workspace_bytes = plan.workspace.bytes;
  }

  void run(Product block, bool first_along_k, bool last_along_k) {
    const plan::Problem& problem = plan_.problem;
    const plan::Workspace& offsets = plan_.workspace;
    if (problem.size.k > 0) {
      // Packing transposes A, so that both inputs are packed with k down their columns.
      block.a = feed(block.a.t(), problem.a, offsets.staged_a, offsets.packed_a, held_a_).t();
      block.b = feed(block.b, problem.b, offsets.staged_b, offsets.packed_b, held_b_);
    }
    const Matrix home = block.c;
    if (problem.c.staged) {
      block.c = dense_like(home, resources_.workspace + offsets.staged_c);
      if (first_along_k && problem.reads_c) stage(block.c, home);
    }
    compute(block);
    if (problem.c.staged && last_along_k) stage(home, block.c);
  }

  [[nodiscard]] const Report& report() const { return report_; }

 private:
  /// The block of an input that its buffers hold.
  struct Held {
    const void* source = nullptr;
    Extent shape;
    Matrix ready;
  };

  Matrix feed(const Matrix& x, const plan::Feed& feed, Index staged_at, Index packed_at, Held& held) {
    const Extent shape{x.rows, x.cols, 0, x.batch};
    if (held.source == x.data && held.shape == shape) return held.ready;
    Matrix ready = x;
    if (feed.staged) {
      ready = dense_like(x, resources_.workspace + staged_at);
      stage(ready, x);
    }
    if (feed.packed) {
      const Matrix plain{nullptr, x.type, x.rows, x.cols, 0, false, false, x.batch};
      const Matrix packed =
          dense_like(plain, resources_.workspace + packed_at, x.type == Type::i8 ? kInt8Alignment : 1);
      resources_.queue.add(1, ready, 0, packed);
      ready = packed;
    }
    held = {x.data, shape, ready};
    return ready;
  }

  void stage(const Matrix& to, const Matrix& from) {
    copy_matrix(resources_.mover, to, from);
    if (&resources_.mover != &resources_.queue) resources_.mover.finish();
    report_.staged_bytes += to.rows * to.cols * to.batch * size_of(to.type);
  }

  void compute(const Product& block) {
    Extent member = block.size();
    if (member.k == 0) return resources_.queue.add(0, block.c, block.beta, block.c);
    if (plan_.route == Route::vendor) return resources_.queue.gemm(block);
    member.batch = 1;
    for (Index p = 0; p < block.c.batch; ++p) {
      run_residue_route(resources_.queue, block.block({0, 0, 0, p}, member), plan_, resources_.rates,
                        resources_.workspace, report_);
    }
  }

  const plan::Plan& plan_;
  const Resources& resources_;
  Held held_a_;
  Held held_b_;
  Report report_;
};

double volume(const Extent& size) {
  return static_cast<double>(size.m * size.n * size.batch) * static_cast<double>(std::max<Index>(size.k, 1));
}

}  // namespace

Report run_blocks(const Product& product, const plan::Plan& plan, const Resources& resources,
                  const std::function<void(double)>& progress) {
  const Extent whole = product.size();
  BlockRunner runner(plan, resources);
  double done = 0;
  plan::for_each_block(whole, plan.block, [&](const Extent& at, const Extent& size) {
    if (progress && done > 0) {
      resources.queue.finish();
      progress(done / volume(whole));
    }
    runner.run(product.block(at, size), at.k == 0, at.k + size.k == whole.k);
    done += volume(size);
  });
  return runner.report();
}

}  // namespace anygemm::engine
