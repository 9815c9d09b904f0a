#include "gpu/gpu_queue.hpp"

#include <cstdint>
#include <limits>
#include <utility>

#include "anygemm/error.hpp"
#include "gpu/kernels/launch.hpp"
#include "gpu/residue_kernels.hpp"

namespace anygemm::gpu {
namespace {

class GpuEvent final : public Event {
 public:
  explicit GpuEvent(CUcontext context) : context_(context) {
    check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "cudaEventCreate");
  }
  GpuEvent(const GpuEvent&) = delete;
  GpuEvent& operator=(const GpuEvent&) = delete;
  ~GpuEvent() override {
    const CurrentContext current(context_);
    cudaEventDestroy(event_);
  }

  [[nodiscard]] bool reached() const override {
    const CurrentContext current(context_);
    const cudaError_t status = cudaEventQuery(event_);
    if (status != cudaErrorNotReady) check(status, "cudaEventQuery");
    return status == cudaSuccess;
  }

  void finish() const override {
    const CurrentContext current(context_);
    check(cudaEventSynchronize(event_), "cudaEventSynchronize");
  }

  [[nodiscard]] cudaEvent_t get() const { return event_; }

 private:
  CUcontext context_;
  cudaEvent_t event_ = nullptr;
};

class GpuQueue final : public Queue {
 public:
  GpuQueue(GpuDevice& device, Stream stream, bool owns_stream, bool capturing)
      : device_(device),
        stream_(stream),
        residue_kernels_(*this, device, stream),
        owns_stream_(owns_stream),
        capturing_(capturing) {}
  GpuQueue(const GpuQueue&) = delete;
  GpuQueue& operator=(const GpuQueue&) = delete;

  ~GpuQueue() override {
    const CurrentContext current(device_.context());
    if (blas_) device_.blas().give_back(std::move(blas_), blas_busy_ && !capturing_);
    if (owns_stream_) cudaStreamDestroy(stream_);
  }

  void* acquire(Index bytes) override {
    const CurrentContext current(device_.context());
    void* workspace = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&workspace, bytes, device_.pool(), stream_);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check(status, "cudaMallocFromPoolAsync");
    return workspace;
  }

  void release(void* workspace) noexcept override {
    const CurrentContext current(device_.context());
    cudaFreeAsync(workspace, stream_);  // Fails only in a broken context, which the next checked call reports.
  }

  void copy(const Copy& copy) override {
    const CurrentContext current(device_.context());
    const auto copy_run = [&](Index run, Index bytes) {
      check(cudaMemcpyAsync(static_cast<char*>(copy.to) + run * copy.to_pitch,
                            static_cast<const char*>(copy.from) + run * copy.from_pitch, bytes, cudaMemcpyDefault,
                            stream_),
            "cudaMemcpyAsync");
    };
    if (copy.runs == 1 || (copy.to_pitch == copy.bytes && copy.from_pitch == copy.bytes)) {
      copy_run(0, copy.bytes * copy.runs);
    } else if (std::max(copy.to_pitch, copy.from_pitch) <= std::numeric_limits<std::int32_t>::max()) {
      check(cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch, copy.bytes, copy.runs,
                              cudaMemcpyDefault, stream_),
            "cudaMemcpy2DAsync");
    } else {
      for (Index run = 0; run < copy.runs; ++run) copy_run(run, copy.bytes);
    }
  }

  void gemm(const Product& product) override { use_blas(&Blas::gemm, product); }
  void rank_update(const Update& update) override { use_blas(&Blas::rank_update, update); }
  void solve(const Solve& solve) override { use_blas(&Blas::solve, solve); }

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
    launch_add(stream_, scalar_as<Complex<double>>(alpha), x, scalar_as<Complex<double>>(beta), c);
  }

  void sum(const Matrix& x, Complex<double>* partial_sums) override {
    const CurrentContext current(device_.context());
    launch_sum(stream_, x, partial_sums, kPartialSums);
  }

  void lend_stream(const std::function<void(void*)>& enqueue) override {
    const CurrentContext current(device_.context());
    enqueue(stream_);
  }

  residue::Kernels* residue_kernels() override { return &residue_kernels_; }

  std::unique_ptr<Event> record() override {
    const CurrentContext current(device_.context());
    auto event = std::make_unique<GpuEvent>(device_.context());
    check(cudaEventRecord(event->get(), stream_), "cudaEventRecord");
    return event;
  }

  void wait(const Event& event) override {
    const CurrentContext current(device_.context());
    check(cudaStreamWaitEvent(stream_, static_cast<const GpuEvent&>(event).get()), "cudaStreamWaitEvent");
  }

  void finish() override {
    const CurrentContext current(device_.context());
    check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
    blas_busy_ = false;
  }

  [[nodiscard]] bool capturing() const override { return capturing_; }

 private:
  template <class Problem>
  void use_blas(void (Blas::*routine)(const Problem&), const Problem& problem) {
    const CurrentContext current(device_.context());
    if (!blas_) blas_ = device_.blas().take(stream_, capturing_);
    blas_busy_ = true;
    (*blas_.*routine)(problem);
  }

  GpuDevice& device_;
  Stream stream_;
  ResidueKernels residue_kernels_;
  std::unique_ptr<Blas> blas_;
  bool blas_busy_ = false;
  bool owns_stream_;
  bool capturing_;
};

}  // namespace

std::unique_ptr<Queue> make_queue(GpuDevice& device, std::optional<void*> stream) {
  // The per-thread stream follows work on the legacy default stream, as a plain cuBLAS call would.
  if (!stream) return std::make_unique<GpuQueue>(device, cudaStreamPerThread, false, false);
  const CurrentContext current(device.context());
  auto* const theirs = static_cast<Stream>(*stream);
  cudaStreamCaptureStatus capture{};
  check(cudaStreamIsCapturing(theirs, &capture), "cudaStreamIsCapturing");
  CUcontext owner = nullptr;
  check(cuStreamGetCtx(theirs, &owner), "cuStreamGetCtx");
  if (owner != device.context()) throw Error(Status::invalid_argument, "the stream belongs to another device");
  return std::make_unique<GpuQueue>(device, theirs, false, capture != cudaStreamCaptureStatusNone);
}

std::unique_ptr<Queue> make_side_queue(GpuDevice& device) {
  const CurrentContext current(device.context());
  Stream stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
  return std::make_unique<GpuQueue>(device, stream, true, false);
}

}  // namespace anygemm::gpu
