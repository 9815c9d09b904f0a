#include "gpu/fft.hpp"

#include <fmt/core.h>

#include <array>
#include <mutex>
#include <optional>
#include <string>

#include "anygemm/error.hpp"
#include "gpu/fft_library.hpp"
#include "gpu/library.hpp"

namespace anygemm::gpu {
namespace {

struct Routines {
  /// The routine of this name after the vendor's prefix.
  [[nodiscard]] Library::Address find(const char* name) const { return library.find((vendor.prefix + name).c_str()); }

  template <class... Arguments>
  using Routine = FftResult (*)(FftHandle, Arguments...);
  using Size = long long;

  FftVendor vendor = fft_vendor();
  Library library{vendor.title, vendor.files};
  FftResult (*create)(FftHandle*) = find("Create");
  Routine<> destroy = find("Destroy");
  Routine<int> set_auto_allocation = find("SetAutoAllocation");
  Routine<int, Size*, Size*, Size, Size, Size*, Size, Size, FftKind, Size, std::size_t*> make_plan =
      find("MakePlanMany64");
  Routine<Stream> set_stream = find("SetStream");
  Routine<void*> set_work_area = find("SetWorkArea");
  Routine<void*, void*, int> c2c = find("ExecC2C");
  Routine<void*, void*, int> z2z = find("ExecZ2Z");
  Routine<void*, void*> r2c = find("ExecR2C");
  Routine<void*, void*> d2z = find("ExecD2Z");
  Routine<void*, void*> c2r = find("ExecC2R");
  Routine<void*, void*> z2d = find("ExecZ2D");
};

const Routines& library() {
  static const Routines routines;
  return routines;
}

const char* cause_of(FftResult status) {
  switch (status) {
    case FftResult::no_room: return "there is no room for its tables";
    case FftResult::invalid_size:
    case FftResult::unsupported: return "these lengths or strides are not supported";
    case FftResult::exec_failed: return "a kernel did not start";
    case FftResult::setup_failed: return "the library did not start";
    default: return "an error inside the library";
  }
}

void check_fft(FftResult status, const char* operation, Status kind = Status::device_failure) {
  if (status == FftResult::success) return;
  throw Error(kind, fmt::format("{}{} failed with status {}: {}", library().vendor.prefix, operation,
                                static_cast<int>(status), cause_of(status)));
}

FftKind kind_of(const Fft& fft) {
  if (!fft.is_real()) return fft.is_double() ? FftKind::z2z : FftKind::c2c;
  if (fft.forward) return fft.is_double() ? FftKind::d2z : FftKind::r2c;
  return fft.is_double() ? FftKind::z2d : FftKind::c2r;
}

/// One side of a transform in the vendor's terms. Axes of length 1 are left out, but for the last.
struct Embedding {
  Embedding(const Lattice& x, const Lattice& signal) : stride(x.strides[Lattice::kLast]), distance(x.strides[0]) {
    Index outer_stride = 0;
    for (int axis = 1; axis <= Lattice::kLast; ++axis) {
      if (signal.counts[axis] == 1 && axis != Lattice::kLast) continue;
      lengths[rank] = signal.counts[axis];
      extents[rank] = rank == 0 ? x.counts[axis] : outer_stride / x.strides[axis];
      outer_stride = x.strides[axis];
      ++rank;
    }
  }

  int rank = 0;
  std::array<long long, 3> lengths{};
  std::array<long long, 3> extents{};  ///< Of the array in which it lies. The first does not count.
  long long stride;
  long long distance;
};

class GpuFft final : public VendorFft {
 public:
  GpuFft(GpuDevice& device, const Fft& fft) : device_(device), fft_(fft), kind_(kind_of(fft)) {
    const CurrentContext current(device_.context());
    check_fft(library().create(&handle_), "Create");
  }
  GpuFft(const GpuFft&) = delete;
  GpuFft& operator=(const GpuFft&) = delete;
  ~GpuFft() override {
    if (device_.was_reset()) return;
    const CurrentContext current(device_.context());
    library().destroy(handle_);
  }

  void make() {
    const CurrentContext current(device_.context());
    check_fft(library().set_auto_allocation(handle_, 0), "SetAutoAllocation");
    Embedding in(fft_.input(), fft_.signal);
    Embedding out(fft_.output(), fft_.signal);
    const FftResult status = library().make_plan(handle_, in.rank, in.lengths.data(), in.extents.data(), in.stride,
                                                 in.distance, out.extents.data(), out.stride, out.distance, kind_,
                                                 fft_.signal.batch(), &workspace_bytes_);
    check_fft(status, "MakePlanMany64", status == FftResult::no_room ? Status::out_of_memory : Status::device_failure);
  }

  [[nodiscard]] Index workspace_bytes() const override { return static_cast<Index>(workspace_bytes_); }
  [[nodiscard]] bool spoils_input() const override {
    return library().vendor.spoils_every_input || (fft_.is_real() && !fft_.forward);
  }

  void run(const GpuDevice& device, Stream stream, void* input, void* output, void* workspace) {
    // The vendor would not notice, and would read the other card's tables.
    if (&device != &device_) throw Error(Status::device_failure, "the FFT plan belongs to another device");
    const CurrentContext current(device_.context());
    const std::scoped_lock lock(mutex_);
    if (stream_ != stream) check_fft(library().set_stream(handle_, stream), "SetStream");
    stream_ = stream;
    if (workspace_bytes_ > 0 && work_area_ != workspace)
      check_fft(library().set_work_area(handle_, workspace), "SetWorkArea");
    work_area_ = workspace;
    check_fft(execute(input, output), "Exec");
  }

 private:
  FftResult execute(void* input, void* output) const {
    const int sign = fft_.forward ? kFftForward : kFftBackward;
    switch (kind_) {
      case FftKind::c2c: return library().c2c(handle_, input, output, sign);
      case FftKind::z2z: return library().z2z(handle_, input, output, sign);
      case FftKind::r2c: return library().r2c(handle_, input, output);
      case FftKind::d2z: return library().d2z(handle_, input, output);
      case FftKind::c2r: return library().c2r(handle_, input, output);
      case FftKind::z2d: return library().z2d(handle_, input, output);
    }
    return FftResult::unsupported;
  }

  GpuDevice& device_;
  Fft fft_;
  FftKind kind_;
  FftHandle handle_{};
  std::size_t workspace_bytes_ = 0;
  std::mutex mutex_;  ///< The handle holds the stream and the workspace until its kernels are queued.
  std::optional<Stream> stream_;
  void* work_area_ = nullptr;
};

}  // namespace

std::unique_ptr<VendorFft> make_fft(GpuDevice& device, const Fft& fft) {
  auto plan = std::make_unique<GpuFft>(device, fft);
  plan->make();
  return plan;
}

void run_fft(GpuDevice& device, Stream stream, VendorFft& plan, const void* input, void* output, void* workspace) {
  static_cast<GpuFft&>(plan).run(device, stream, const_cast<void*>(input), output, workspace);
}

}  // namespace anygemm::gpu
