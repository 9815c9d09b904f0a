// syrk, herk and trsm in device memory, beside cuBLAS.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "common/cuda.hpp"
#include "common/host_array.hpp"
#include "common/program.hpp"
#include "common/table.hpp"
#include "common/timing.hpp"

namespace bench {
namespace {

struct Rivals {
  const char* name;
  std::function<cublasStatus_t()> vendor;
  std::function<ag::Report(const ag::Context&)> ours;
  bool solves = false;
};

class Race {
 public:
  Race(const ag::Context& context, Index n, double seconds)
      : context_(context), n_(n), seconds_(seconds), a_(2 * n * n), b_(2 * n * n), c_(2 * n * n) {
    const HostArray random(2 * n * n + 2 * n + 1, 1);
    const auto all = random.view(2 * n * n + 2 * n + 1, 1);
    cuda_copy(all, a_.view(2 * n * n, 1));
    cuda_copy(all.block(2 * n + 1, 0, 2 * n * n, 1), b_.view(2 * n * n, 1));
  }

  template <class T>
  void run(const Table& table) {
    constexpr bool kReal = std::is_same_v<T, double>;
    using V = std::conditional_t<kReal, double, cuDoubleComplex>;
    const ag::View<T> a = a_.view<T>(n_, n_);
    const ag::View<T> c = c_.view<T>(n_, n_);
    const auto* x = reinterpret_cast<const V*>(a.data());
    auto* y = reinterpret_cast<V*>(c.data());
    constexpr auto kLower = CUBLAS_FILL_MODE_LOWER;
    const double one = 1;
    const double zero = 0;
    const V unit{1};

    const auto update = std::get<kReal ? 0 : 1>(std::pair(&cublasDsyrk_64, &cublasZherk_64));
    time<T>(table, {kReal ? "dsyrk" : "zherk",
                    [&] { return update(cublas_.handle(), kLower, CUBLAS_OP_N, n_, n_, &one, x, n_, &zero, y, n_); },
                    [&](const ag::Context& context) { return ag::herk(context, 1, a, 0, ag::lower(c)); }});

    // With this diagonal the triangle is about as well conditioned as a Cholesky factor of a random matrix.
    const auto diagonal = ag::col_major(a.data(), 1, n_, n_ + 1);
    ag::fill(context_, T(std::sqrt(n_)), diagonal);
    const auto solve = std::get<kReal ? 0 : 1>(std::pair(&cublasDtrsm_64, &cublasZtrsm_64));
    time<T>(
        table,
        {kReal ? "dtrsm" : "ztrsm",
         [&] {
           return solve(cublas_.handle(), CUBLAS_SIDE_LEFT, kLower, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n_, n_, &unit, x,
                        n_, y, n_);
         },
         [&](const ag::Context& context) { return ag::trsm(context, ag::Side::left, T(1), ag::lower(a), c); }, true});
    ag::copy(context_, b_.view<T>(1, n_), diagonal);
  }

 private:
  template <class T>
  void time(const Table& table, const Rivals& rivals) {
    const auto c = c_.view<T>(n_, n_);
    const auto reset = [&] {
      if (rivals.solves) cuda_copy(b_.view<T>(n_, n_), c);
      check(cudaDeviceSynchronize());
    };
    const auto timed = [&](const auto& call) {
      Times turn;
      while (turn.seconds.empty() || turn.total() < seconds_ / 4) {
        reset();
        turn.seconds.push_back(seconds_of(call));
      }
      return turn.total() / static_cast<double>(turn.seconds.size());
    };
    const auto vendor = [&] {
      check(rivals.vendor());
      check(cudaDeviceSynchronize());
    };
    ag::Report report;
    const auto ours = [&] { report = rivals.ours(context_); };
    const auto sum_after = [&](const auto& call) {
      ag::fill(context_, T(0), c);
      reset();
      call();
      return ag::sum(context_, c);
    };

    const Complex expected = sum_after(vendor);
    const double difference = std::abs(Complex(sum_after(ours)) - expected) / std::abs(expected);
    if (!(difference < 1e-9))
      throw std::runtime_error(fmt::format("the sums of {} differ by {}", rivals.name, difference));
    double vendor_seconds = 0;
    double our_seconds = 0;
    for (int round = 0; round < 2; ++round) {
      vendor_seconds += timed(vendor) / 2;
      our_seconds += timed(ours) / 2;
    }
    table.row({rivals.name, std::to_string(n_), milliseconds(vendor_seconds), milliseconds(our_seconds),
               speedup(our_seconds, vendor_seconds), route_of(report), fmt::format("{:.0e}", difference)});
  }

  const ag::Context& context_;
  Index n_;
  double seconds_;
  DeviceArray a_;
  DeviceArray b_;
  DeviceArray c_;
  Cublas cublas_;
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  CLI::App app("Times syrk, herk and trsm on n x n matrices in device memory, beside cuBLAS.");
  std::vector<bench::Index> sizes = {1024, 4096, 8192, 16384};
  double seconds = 3;
  app.add_option("sizes", sizes, "Each n")->check(CLI::Range(1, 1 << 20))->capture_default_str();
  app.add_option("--seconds", seconds, "Time for a row")->check(CLI::Range(0.0, 1e6))->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  const anygemm::Context context("gpu");
  bench::use_device_of(context);
  const bench::Table table("On " + context.device().name + ". The last column compares the sums of the two results.",
                           {"routine", "n    ", "cuBLAS, ms", "ours, ms", "to cuBLAS", "route         ", "sums "});
  for (const bench::Index n : sizes) {
    bench::Race race(context, n, seconds);
    race.run<double>(table);
    race.run<bench::Complex>(table);
  }
  return 0;
} catch (const std::exception& error) {
  return bench::exit_status(error);
}
