// What a back end provides. Every failure is an `Error`.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "anygemm/device_info.hpp"
#include "anygemm/location.hpp"
#include "core/picked.hpp"
#include "core/product.hpp"
#include "core/triangular.hpp"

namespace anygemm {

namespace residue {
class Kernels;
}
struct SkinnyTiling;

struct Fft;
class VendorFft;

/// `runs` runs of `bytes` bytes each, between memory of any kinds. Bytes between the runs are not touched.
struct Copy {
  void* to = nullptr;
  const void* from = nullptr;
  Index bytes = 0;
  Index runs = 1;
  Index to_pitch = 0;
  Index from_pitch = 0;
};

/// The matrices of `Queue::add`.
struct Addition {
  Matrix x;
  Matrix c;
};
inline constexpr int kMostAdditions = 2;

/// A point in a queue's work. Any thread may use it.
class Event {
 public:
  virtual ~Event() = default;

  /// Whether the work before it is done. Never blocks.
  [[nodiscard]] virtual bool reached() const = 0;
  /// Blocks until it is.
  virtual void finish() const = 0;
};

/// Work that runs in order on one device, some time after the call that adds it. One thread makes, uses and destroys
/// a queue; destroying it does not wait. All but `copy` take only this device's own memory, aligned to its elements.
/// Only to check a device, `gemm` and `add` are also given the other memory that `DeviceInfo` says it addresses.
class Queue {
 public:
  virtual ~Queue() = default;

  /// Workspace for later work of this queue, aligned to 256 bytes; null if there is no room.
  virtual void* acquire(Index bytes) = 0;
  /// Gives workspace back once earlier work is done. What a device keeps cached, it yields to the application.
  virtual void release(void* workspace) noexcept = 0;

  virtual void copy(const Copy& copy) = 0;

  /// The vendor's GEMM, for m, n, k and batch of at least 1. On a GPU, a conjugated operand is row-major, and int8
  /// operands run along k, with k, `ld`, stride and address multiples of `kInt8Alignment`.
  virtual void gemm(const Product& product) = 0;
  /// The same, but the host is done sooner with a short product whose like it has met before.
  virtual void quick_gemm(const Product& product) { gemm(product); }

  /// Our own GEMM for the types of the BLAS, with any conjugation. `tiling` is for a product that is no smaller on any
  /// side, and `partial_sums` has the bytes that it asks for.
  virtual void skinny_gemm(const Product& product, const SkinnyTiling& tiling, void* partial_sums) = 0;

  /// The vendor's syrk or herk, for an update that `is_rank_update`, with sizes of at least 1.
  virtual void rank_update(const Update& update) = 0;
  /// The vendor's trsm, for sizes of at least 1. A conjugated A is row-major.
  virtual void solve(const Solve& solve) = 0;
  /// Copies a triangle between column-major matrices.
  virtual void copy_triangle(const AnyTriangle& x, const Matrix& to) = 0;

  /// Copies, or adds, between equally many picks, at least one. Entries need only the alignment of their real parts.
  virtual void copy_picked(const Picked& from, const Picked& to, bool adds) = 0;

  /// `c = alpha x + beta c` for a column-major `c` of the shape, type and batch of `x`.
  /// A zero alpha does not read `x`, a zero beta does not read `c`, and alpha = 1 with beta = 0 copies bits.
  /// An `x` with null data is all ones. On a GPU, C may have more rows than a stored `x`, which is zero there.
  virtual void add(Scalar alpha, const Matrix& x, Scalar beta, const Matrix& c) = 0;
  /// `c = x` for each of one or `kMostAdditions` of one type. A GPU needs only one launch for them.
  virtual void repack(std::span<const Addition> additions) {
    for (const auto& [x, c] : additions) add(1, x, 0, c);
  }

  /// Writes `kPartialSums` numbers that add up to the sum of the stored entries of `x`, which is of a type that C can
  /// have. They depend only on its values and layout.
  virtual void sum(const Matrix& x, Complex<double>* partial_sums) = 0;

  /// Runs a plan of this device, with the workspace that it asks for. On a GPU both arrays, a real one too, are aligned
  /// to a complex number.
  virtual void transform(VendorFft& plan, const void* input, void* output, void* workspace) = 0;

  /// Calls `enqueue` now, with the device current and a stream handle whose work runs as part of this queue's.
  virtual void lend_stream(const std::function<void(void*)>& enqueue) = 0;

  /// The steps of the residue route on this queue; null on the CPU.
  virtual residue::Kernels* residue_kernels() = 0;

  virtual std::unique_ptr<Event> record() = 0;
  /// Later work waits for an event of this device.
  virtual void wait(const Event& event) = 0;
  /// Blocks until all work so far is done.
  virtual void finish() = 0;

  /// Whether work is being recorded into a graph instead of run.
  [[nodiscard]] virtual bool capturing() const = 0;
};

inline constexpr Index kInt8Alignment = 16;
inline constexpr Index kPartialSums = 1024;

using Allocation = std::unique_ptr<void, std::function<void(void*)>>;

/// Safe to use from many threads.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;

  /// Free memory, counting cached workspace as free.
  virtual Index available_bytes() = 0;

  /// A little of its own memory that the device holds from the start, as the vendor's BLAS does. Short calls work
  /// there, since asking for workspace would take much of their time.
  virtual std::span<char> pocket() { return {}; }

  /// Memory that outlives a call. The CPU gives ordinary memory for every kind.
  virtual Allocation allocate(Memory memory, Index bytes) = 0;

  /// A queue on the caller's `stream`, or on one of its own that follows the work on the default stream.
  virtual std::unique_ptr<Queue> open_queue(std::optional<void*> stream) = 0;
  /// A queue that is ordered with no other, and may pass from thread to thread.
  virtual std::unique_ptr<Queue> open_side_queue() = 0;

  /// Loads the vendor's FFT library on first use. For a GPU both lattices are nested.
  virtual std::unique_ptr<VendorFft> plan_fft(const Fft& fft) = 0;

  /// Blocks until the work on all of the device's streams is done, the application's too.
  virtual void finish_all() = 0;
};

/// A family of GPUs, in a plug-in. It lives as long as the process.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Starts the driver. Throws an `Error` that says why, if it cannot.
  virtual std::vector<DeviceInfo> devices() = 0;
  virtual std::unique_ptr<Device> open(int index) = 0;
  /// Never starts the driver: without one, all memory is pageable. So is a range that is not all pinned in one piece.
  virtual Location locate(const void* address, Index bytes) = 0;
};

/// A plug-in exports `extern "C" Backend* anygemm_backend_v1()`. The number changes with these classes.
inline constexpr const char* kBackendEntry = "anygemm_backend_v1";

}  // namespace anygemm
