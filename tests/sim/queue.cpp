#include "sim/queue.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/overlap.hpp"
#include "core/skinny.hpp"
#include "core/storage.hpp"
#include "core/types.hpp"
#include "cpu/blas.hpp"
#include "cpu/gemm.hpp"
#include "cpu/host_math.hpp"
#include "sim/fft.hpp"
#include "sim/kernels.hpp"
#include "sim/violation.hpp"

namespace anygemm::sim {
namespace {

void check_storage(const Matrix& x) {
  require(x.rows >= 1 && x.cols >= 1 && x.batch >= 1, "a kernel was given an empty matrix");
  require(x.ld >= run_length(x) && x.batch_stride >= 0, "a kernel was given a short leading dimension");
}

void check_output(const Matrix& c) {
  check_storage(c);
  require(!c.row_major && !c.conjugated, "C must be column-major and not conjugated");
  require(!members_share_memory(c), "the members of C overlap");
}

void check_factor(const Matrix& x, const Matrix& c) {
  check_storage(x);
  require(output_of(x.type) == c.type && x.type != Type::i32, "gemm: the types do not fit");
  require(x.batch == c.batch || (x.batch == 1 && x.batch_stride == 0), "gemm: the batches do not fit");
  require(!share_memory(x, c), "gemm: C overlaps an input");
}

void check_product(const Product& product) {
  const auto& [alpha, a, b, beta, c, a_generator, b_generator] = product;
  require(a.rows == c.rows && b.cols == c.cols && a.cols == b.rows && a.type == b.type, "gemm: A and B do not fit C");
  check_output(c);
  check_factor(a, c);
  check_factor(b, c);
}

void multiply(const DeviceMemory& memory, const Product& p) {
  cpu::gemm({p.alpha, memory.matrix(p.a), memory.matrix(p.b), p.beta, memory.matrix(p.c)});
}

void check_vendor_form(const Matrix& x, bool runs_along_k) {
  require(!x.conjugated || (is_complex(x.type) && x.row_major), "gemm: only row-major complex operands conjugate");
  if (x.type != Type::i8) return;
  require(runs_along_k, "gemm: int8 operands must run along k");
  for (const Index offset : {run_length(x), x.ld, x.batch_stride, Index{reinterpret_cast<std::intptr_t>(x.data)}}) {
    require(offset % kInt8Alignment == 0, "gemm: an int8 operand is not aligned");
  }
}

Picked reach(const DeviceMemory& memory, const Picked& x) {
  const auto within = [&](Picks picks, Index length) {
    if (picks.list != nullptr) picks.list = memory.array(picks.list, picks.count);
    require(picks[0] >= 0 && picks[picks.count - 1] < length, "a pick is outside its matrix");
    return picks;
  };
  return {memory.matrix(x.matrix), within(x.rows, x.matrix.rows), within(x.cols, x.matrix.cols)};
}

struct SimEvent final : Event {
  explicit SimEvent(Mark where) : mark(std::move(where)) {}

  [[nodiscard]] bool reached() const override { return Machine::instance().reached(mark); }
  void finish() const override { Machine::instance().finish(mark); }

  Mark mark;
};

class SimQueue final : public Queue {
 public:
  SimQueue(StreamPtr stream, std::optional<std::thread::id> owner)
      : stream_(std::move(stream)), owner_(owner), kernels_(make_kernels(stream_)) {}

  void* acquire(Index bytes) override { return Machine::instance().acquire(stream(), bytes); }
  void release(void* workspace) noexcept override { Machine::instance().release(stream_, workspace); }

  void copy(const Copy& copy) override {
    require(copy.bytes >= 0 && copy.runs >= 0, "copy: a size is negative");
    require(copy.runs <= 1 || (copy.to_pitch >= copy.bytes && copy.from_pitch >= copy.bytes), "copy: runs overlap");
    if (copy.bytes > 0 && copy.runs > 0) Machine::instance().copy(stream(), copy);
  }

  void gemm(const Product& product) override {
    check_product(product);
    check_vendor_form(product.a, product.a.row_major);
    check_vendor_form(product.b, !product.b.row_major);
    Machine::instance().launch(stream(), [product](const DeviceMemory& memory) { multiply(memory, product); });
  }

  void skinny_gemm(const Product& product, const SkinnyTiling& tiling, void* partial_sums) override {
    check_product(product);
    require(is_blas_type(product.a.type), "skinny gemm: not a type of the BLAS");
    require(tiling.splits >= 1 && (tiling.splits == 1 || tiling.warp_tile().deep) &&
                (!tiling.clustered || tiling.splits <= kMostClusterBlocks) &&
                tiling.takes(product.a.cols, product.a.row_major),
            "skinny gemm: the tiling cannot be launched");
    const Index bytes = tiling.partial_bytes(product.a.type, product.size());
    Machine::instance().launch(stream(), [=](const DeviceMemory& memory) {
      if (bytes > 0) std::fill_n(memory.array(static_cast<char*>(partial_sums), bytes), bytes, -1);
      multiply(memory, product);
    });
  }

  void rank_update(const Update& update) override {
    const Product& p = update.product;
    require(update.is_rank_update() && p.c.rows == p.c.cols && p.a.rows == p.c.rows, "not a rank update");
    check_output(p.c);
    check_storage(p.a);
    Machine::instance().launch(stream(), [update](const DeviceMemory& memory) {
      Update seen = update;
      seen.product.a = memory.matrix(update.product.a);
      seen.product.c = memory.matrix(update.product.c);
      cpu::blas_update(seen);
    });
  }

  void solve(const Solve& solve) override {
    check_output(solve.b);
    check_storage(solve.a.matrix);
    require(!solve.a.matrix.conjugated || solve.a.matrix.row_major, "solve: only a row-major A conjugates");
    Machine::instance().launch(stream(), [solve](const DeviceMemory& memory) {
      Solve seen = solve;
      seen.a.matrix = memory.matrix(solve.a.matrix);
      seen.b = memory.matrix(solve.b);
      cpu::blas_solve(seen);
    });
  }

  void copy_triangle(const AnyTriangle& x, const Matrix& to) override {
    check_output(x.matrix);
    check_output(to);
    Machine::instance().launch(stream(), [=](const DeviceMemory& memory) {
      cpu::copy_triangle({memory.matrix(x.matrix), x.lower, x.unit_diagonal}, memory.matrix(to));
    });
  }

  void copy_picked(const Picked& from, const Picked& to, bool adds) override {
    check_output(from.matrix);
    check_output(to.matrix);
    require(from.rows.count == to.rows.count && from.cols.count == to.cols.count && to.entries() > 0,
            "the picks do not fit");
    Machine::instance().launch(
        stream(), [=](const DeviceMemory& memory) { cpu::copy_picked(reach(memory, from), reach(memory, to), adds); });
  }

  void add(Scalar alpha, const Matrix& x, Scalar beta, const Matrix& c) override {
    check_output(c);
    const bool reads_x = alpha != 0.0 && x.data != nullptr;
    if (reads_x) {
      check_storage(x);
      require(x.rows <= c.rows && x.cols == c.cols && x.batch == c.batch && x.type == c.type, "add: X does not fit C");
    }
    Machine::instance().launch(stream(), [=](const DeviceMemory& memory) {
      const Matrix target = memory.matrix(c);
      const Index rows = reads_x ? x.rows : c.rows;
      cpu::add(alpha, reads_x ? memory.matrix(x) : x, beta, target.block(0, 0, rows, c.cols));
      if (rows < c.rows) cpu::add(0, {}, beta, target.block(rows, 0, c.rows - rows, c.cols));
    });
  }

  void sum(const Matrix& x, Complex<double>* partial_sums) override {
    check_storage(x);
    require(output_of(x.type) == x.type, "sum: C cannot have this type");
    Machine::instance().launch(stream(), [=](const DeviceMemory& memory) {
      Complex<double>* sums = memory.array(partial_sums, kPartialSums);
      std::fill_n(sums, kPartialSums, Complex<double>{});
      // At both ends, so that a caller who leaves some out goes wrong.
      const Complex<double> total = cpu::sum(memory.matrix(x));
      sums[0] = sums[kPartialSums - 1] = {total.re / 2, total.im / 2};
    });
  }

  void transform(VendorFft& plan, const void* input, void* output, void* workspace) override {
    run_fft(stream(), plan, input, output, workspace);
  }

  void lend_stream(const std::function<void(void*)>& enqueue) override { Machine::instance().lend(stream(), enqueue); }

  residue::Kernels* residue_kernels() override { return kernels_.get(); }

  std::unique_ptr<Event> record() override { return std::make_unique<SimEvent>(Machine::instance().record(stream())); }
  void wait(const Event& event) override {
    Machine::instance().wait(stream(), dynamic_cast<const SimEvent&>(event).mark);
  }
  void finish() override { Machine::instance().finish(stream()); }

  [[nodiscard]] bool capturing() const override { return Machine::instance().capturing(stream()); }

 private:
  [[nodiscard]] const StreamPtr& stream() const {
    require(!owner_ || owner_ == std::this_thread::get_id(), "a queue was used by another thread");
    return stream_;
  }

  StreamPtr stream_;
  std::optional<std::thread::id> owner_;
  std::unique_ptr<residue::Kernels> kernels_;
};

}  // namespace

std::unique_ptr<Queue> make_queue(StreamPtr stream, std::optional<std::thread::id> owner) {
  return std::make_unique<SimQueue>(std::move(stream), owner);
}

}  // namespace anygemm::sim
