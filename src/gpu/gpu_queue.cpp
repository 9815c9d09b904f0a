#include "gpu/gpu_queue.hpp"

#include <array>
#include <cstdint>
#include <limits>
#include <utility>

#include "anygemm/error.hpp"
#include "gpu/fft.hpp"
#include "gpu/kernels/launch.hpp"
#include "gpu/kernels/skinny.hpp"
#include "residue/kernels.hpp"

namespace anygemm::gpu {
namespace {

class GpuEvent final : public Event {
 public:
  explicit GpuEvent(GpuDevice& device) : device_(device), event_(device.take_event()) {}
  GpuEvent(const GpuEvent&) = delete;
  GpuEvent& operator=(const GpuEvent&) = delete;
  ~GpuEvent() override { device_.give_back(event_); }

  [[nodiscard]] bool reached() const override {
    const CurrentContext current(device_.context());
    const Result status = query_event(event_);
    if (status != kNotReady) check(status, "querying an event");
    return status == kSuccess;
  }

  void finish() const override {
    const CurrentContext current(device_.context());
    check(finish_event(event_), "waiting for an event");
  }

  [[nodiscard]] EventHandle get() const { return event_; }

 private:
  GpuDevice& device_;
  EventHandle event_;
};

class GpuQueue final : public Queue {
 public:
  GpuQueue(GpuDevice& device, Stream stream, bool owns_stream, bool capturing)
      : device_(device), stream_(stream), owns_stream_(owns_stream), capturing_(capturing) {}
  GpuQueue(const GpuQueue&) = delete;
  GpuQueue& operator=(const GpuQueue&) = delete;

  ~GpuQueue() override {
    const CurrentContext current(device_.context());
    using enum BlasPool::Work;
    if (blas_) device_.blas().give_back(std::move(blas_), capturing_ ? captured : blas_busy_ ? queued : done);
    if (owns_stream_) ignore(destroy_stream(stream_));
  }

  void* acquire(Index bytes) override {
    const CurrentContext current(device_.context());
    return device_.pool().acquire(bytes, stream_);
  }

  void release(void* workspace) noexcept override {
    const CurrentContext current(device_.context());
    device_.pool().release(workspace, stream_);
  }

  void copy(const Copy& copy) override {
    const CurrentContext current(device_.context());
    const auto copy_run = [&](Index run, Index bytes) {
      check(copy_async(static_cast<char*>(copy.to) + run * copy.to_pitch,
                       static_cast<const char*>(copy.from) + run * copy.from_pitch, bytes, stream_),
            "a copy");
    };
    if (copy.runs == 1 || (copy.to_pitch == copy.bytes && copy.from_pitch == copy.bytes)) {
      copy_run(0, copy.bytes * copy.runs);
    } else if (std::max(copy.to_pitch, copy.from_pitch) <= std::numeric_limits<std::int32_t>::max()) {
      check(copy_runs_async(copy.to, copy.to_pitch, copy.from, copy.from_pitch, copy.bytes, copy.runs, stream_),
            "a strided copy");
    } else {
      for (Index run = 0; run < copy.runs; ++run) copy_run(run, copy.bytes);
    }
  }

  void gemm(const Product& product) override { use_blas(&Blas::gemm, product); }
  // A graph would keep the handle's workspace, and could run beside its other work.
  void quick_gemm(const Product& product) override { use_blas(capturing_ ? &Blas::gemm : &Blas::quick_gemm, product); }
  void rank_update(const Update& update) override { use_blas(&Blas::rank_update, update); }
  void solve(const Solve& solve) override { use_blas(&Blas::solve, solve); }

  void skinny_gemm(const Product& product, const SkinnyTiling& tiling, void* partial_sums) override {
    const CurrentContext current(device_.context());
    launch_skinny_gemm(stream_, product, tiling, partial_sums);
  }

  void copy_triangle(const AnyTriangle& x, const Matrix& to) override {
    const CurrentContext current(device_.context());
    launch_copy_triangle(stream_, x, to);
  }

  void copy_picked(const Picked& from, const Picked& to, bool adds) override {
    const CurrentContext current(device_.context());
    launch_copy_picked(stream_, from, to, adds);
  }

  void add(Scalar alpha, const Matrix& x, Scalar beta, const Matrix& c) override {
    const CurrentContext current(device_.context());
    launch_add(stream_, scalar_as<Complex<double>>(alpha), scalar_as<Complex<double>>(beta),
               std::array{Addition{x, c}});
  }

  void repack(std::span<const Addition> additions) override {
    const CurrentContext current(device_.context());
    launch_add(stream_, {1, 0}, {}, additions);
  }

  void sum(const Matrix& x, Complex<double>* partial_sums) override {
    const CurrentContext current(device_.context());
    launch_sum(stream_, x, partial_sums, kPartialSums);
  }

  void transform(VendorFft& plan, const void* input, void* output, void* workspace) override {
    run_fft(device_, stream_, plan, input, output, workspace);
  }

  void lend_stream(const std::function<void(void*)>& enqueue) override {
    const CurrentContext current(device_.context());
    enqueue(stream_);
  }

  residue::Kernels* residue_kernels() override {
    if (!residue_kernels_) residue_kernels_ = make_residue_kernels(*this, device_, stream_);
    return residue_kernels_.get();
  }

  std::unique_ptr<Event> record() override {
    const CurrentContext current(device_.context());
    auto event = std::make_unique<GpuEvent>(device_);
    check(record_event(event->get(), stream_), "recording an event");
    return event;
  }

  void wait(const Event& event) override {
    const CurrentContext current(device_.context());
    check(wait_for_event(stream_, static_cast<const GpuEvent&>(event).get()), "ordering a stream after an event");
  }

  void finish() override {
    const CurrentContext current(device_.context());
    check(finish_stream(stream_), "waiting for a stream");
    blas_busy_ = false;
  }

  [[nodiscard]] bool capturing() const override { return capturing_; }

 private:
  template <class Problem>
  void use_blas(void (Blas::*routine)(const Problem&), const Problem& problem) {
    const CurrentContext current(device_.context());
    if (!blas_) blas_ = device_.blas().take(stream_, capturing_);
    blas_busy_ = true;
    (blas_->get().*routine)(problem);
  }

  GpuDevice& device_;
  Stream stream_;
  std::unique_ptr<residue::Kernels> residue_kernels_;
  std::unique_ptr<PooledBlas> blas_;
  bool blas_busy_ = false;
  bool owns_stream_;
  bool capturing_;
};

}  // namespace

std::unique_ptr<Queue> make_queue(GpuDevice& device, std::optional<void*> stream) {
  if (!stream) return std::make_unique<GpuQueue>(device, stream_after_default(), false, false);
  const CurrentContext current(device.context());
  auto* const theirs = static_cast<Stream>(*stream);
  bool capturing = false;
  check(query_capture(theirs, &capturing), "asking whether the stream is capturing");
  if (!belongs_to(theirs, device.context())) {
    throw Error(Status::invalid_argument, "the stream belongs to another device");
  }
  return std::make_unique<GpuQueue>(device, theirs, false, capturing);
}

std::unique_ptr<Queue> make_side_queue(GpuDevice& device) {
  const CurrentContext current(device.context());
  Stream stream = nullptr;
  check(create_side_stream(&stream), "creating a stream");
  return std::make_unique<GpuQueue>(device, stream, true, false);
}

}  // namespace anygemm::gpu
