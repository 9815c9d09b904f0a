// What the distributed interface costs on one rank: beside plain gemm, cuBLAS and cuBLASMp, in device memory.
#include <fmt/core.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "anygemm/mpi.hpp"
#include "common/check.hpp"
#include "common/cuda.hpp"
#include "common/host_array.hpp"
#include "common/program.hpp"
#include "common/table.hpp"
#include "common/timing.hpp"
#include "distributed/cublasmp.hpp"

namespace bench {
namespace {

constexpr Index kM = 8192;
constexpr Index kN = 4096;
constexpr Index kK = 8192;
constexpr int kRounds = 3;
/// A shorter turn still shows the clock that the rival before has left.
constexpr double kTurnSeconds = 1.5;

struct Rival {
  std::string name;
  std::function<void()> call;  ///< It waits for its result.
  std::vector<double> seconds = {};
  Verdict verdict = {};

  void take_turn() {
    double elapsed = 0;
    int calls = 0;
    for (; elapsed < kTurnSeconds; ++calls) elapsed += seconds_of(call);
    seconds.push_back(elapsed / calls);
  }
};

std::string name_of(const char* library, const std::array<Index, 3>& blocks) {
  return fmt::format("{}, blocks {}/{}/{}", library, blocks[0], blocks[1], blocks[2]);
}

Rival distributed(const ag::Context& context, const ag::Grid& grid, const Product<double>& x,
                  const std::array<Index, 3>& blocks) {
  const auto [m, n, k] = blocks;
  return {
      name_of("distributed gemm", blocks),
      [&context, a = grid.block_cyclic(kM, kK, m, k).at(x.a.data()), b = grid.block_cyclic(kK, kN, k, n).at(x.b.data()),
       c = grid.block_cyclic(kM, kN, m, n).at(x.c.data())] { ag::gemm(context, 1.0, a, b, 0.0, c); }};
}

bool compare() {
  const ag::Context context("gpu");
  use_device_of(context);
  const HostArray host_a(kM * kK, 1);
  const HostArray host_b(kK * kN, 2);
  const HostArray host_c(kM * kN, 3);
  const Product<double> on_host{host_a.view(kM, kK), host_b.view(kK, kN), host_c.view(kM, kN)};
  const Samples samples = Samples::of(on_host);
  const DeviceArray a(kM * kK);
  const DeviceArray b(kK * kN);
  const DeviceArray c(kM * kN);
  cuda_copy(on_host.a, a.view(kM, kK));
  cuda_copy(on_host.b, b.view(kK, kN));
  const Product<double> x{a.view(kM, kK), b.view(kK, kN), c.view(kM, kN)};

  const ag::Grid grid(MPI_COMM_SELF, {1, 1});
  const Cublas cublas;
  const CublasMp cublasmp;
  std::vector<Rival> rivals = {{"gemm", [&] { ag::gemm(context, 1.0, x.a, x.b, 0.0, x.c); }},
                               distributed(context, grid, x, {1, 1, 1}),
                               {"cuBLAS", [&] {
                                  cublas.gemm(x);
                                  check(cudaDeviceSynchronize());
                                }}};
  for (const std::array<Index, 3>& blocks : {std::array{kM, kN, kK}, {2048, 1024, 2048}, {64, 64, 64}}) {
    const auto plan = std::make_shared<CublasMp::Plan>(cublasmp, x, blocks);
    rivals.push_back({name_of("cuBLASMp", blocks), [plan] { plan->gemm(); }});
  }

  // The checked call also loads kernels and allocates workspace.
  for (Rival& rival : rivals) {
    cuda_poison(x.c);
    rival.call();
    cuda_copy(x.c, on_host.c);
    samples.check_and_poison(on_host.c, rival.verdict);
  }
  for (int round = 0; round < kRounds; ++round) {
    for (Rival& rival : rivals) rival.take_turn();
  }

  const Table table(fmt::format("DGEMM {} x {} x {} on one rank: {}, cuBLASMp {}", kM, kN, kK, context.device().name,
                                CublasMp::version()),
                    {fmt::format("{:32}", "library"), "     ms", "TFLOP/s", "distributed gemm's gain", "worst error"});
  bool right = true;
  for (const Rival& rival : rivals) {
    const double seconds = median(rival.seconds);
    table.row({rival.name, milliseconds(seconds), fmt::format("{:.1f}", 2e-12 * kM * kN * kK / seconds),
               speedup(median(rivals[1].seconds), seconds), rival.verdict.text()});
    right &= rival.verdict.passed();
  }
  return right;
}

}  // namespace
}  // namespace bench

int main() try {
  MPI_Init(nullptr, nullptr);
  const bool right = bench::compare();
  MPI_Finalize();
  return bench::exit_status(right);
} catch (const std::exception& error) {
  return bench::exit_status(error);
}
