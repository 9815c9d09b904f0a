#include "cpu/cpu_device.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "cpu/blas.hpp"
#include "cpu/fftw.hpp"
#include "cpu/gemm.hpp"
#include "cpu/host_math.hpp"

namespace anygemm::cpu {
namespace {

void* allocate_aligned(Index bytes) { return std::aligned_alloc(256, round_up(bytes + 1, 256)); }

struct PastEvent final : Event {
  [[nodiscard]] bool reached() const override { return true; }
  void finish() const override {}
};

class CpuQueue final : public Queue {
 public:
  void* acquire(Index bytes) override { return allocate_aligned(bytes); }
  void release(void* workspace) noexcept override { std::free(workspace); }
  void copy(const Copy& copy) override { cpu::copy(copy); }
  void gemm(const Product& product) override { cpu::gemm(product); }
  void skinny_gemm(const Product& product, const SkinnyTiling& /*tiling*/, void* /*partial_sums*/) override {
    cpu::gemm(product);
  }
  void rank_update(const Update& update) override { blas_update(update); }
  void solve(const Solve& solve) override { blas_solve(solve); }
  void copy_triangle(const AnyTriangle& x, const Matrix& to) override { cpu::copy_triangle(x, to); }
  void copy_picked(const Picked& from, const Picked& to, bool adds) override { cpu::copy_picked(from, to, adds); }
  void add(Scalar alpha, const Matrix& x, Scalar beta, const Matrix& c) override { cpu::add(alpha, x, beta, c); }
  void sum(const Matrix& x, Complex<double>* partial_sums) override {
    std::fill_n(partial_sums, kPartialSums, Complex<double>{});
    *partial_sums = cpu::sum(x);
  }
  void transform(VendorFft& plan, const void* input, void* output, void* /*workspace*/) override {
    run_fft(plan, input, output);
  }
  void lend_stream(const std::function<void(void*)>& enqueue) override { enqueue(nullptr); }
  residue::Kernels* residue_kernels() override { return nullptr; }
  std::unique_ptr<Event> record() override { return std::make_unique<PastEvent>(); }
  void wait(const Event& /*event*/) override {}
  void finish() override {}
  [[nodiscard]] bool capturing() const override { return false; }
};

std::string model_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (const auto colon = line.find(": "); line.starts_with("model name") && colon != std::string::npos) {
      return line.substr(colon + 2);
    }
  }
  return "CPU";
}

int usable_threads() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

class CpuDevice final : public Device {
 public:
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  // The kernel hands the file cache back on demand, so free pages would say too little.
  Index available_bytes() override { return info_.memory_bytes; }

  Allocation allocate(Memory /*memory*/, Index bytes) override {
    Allocation result(allocate_aligned(bytes), std::free);
    if (!result) throw Error(Status::out_of_memory, fmt::format("no {} of host memory", format_bytes(bytes)));
    return result;
  }

  std::unique_ptr<Queue> open_queue(std::optional<void*> stream) override {
    if (stream) throw Error(Status::invalid_argument, "a stream needs a context on a GPU");
    return open_side_queue();
  }
  std::unique_ptr<Queue> open_side_queue() override { return std::make_unique<CpuQueue>(); }
  std::unique_ptr<VendorFft> plan_fft(const Fft& fft) override { return make_fft(fft); }
  void finish_all() override {}

 private:
  DeviceInfo info_{.backend = "cpu",
                   .name = model_name(),
                   .memory_bytes = Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE),
                   .processors = usable_threads()};
};

}  // namespace

std::unique_ptr<Device> open_device() { return std::make_unique<CpuDevice>(); }

}  // namespace anygemm::cpu
