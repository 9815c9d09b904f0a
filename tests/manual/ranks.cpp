#undef NDEBUG
#include <algorithm>
#include <anygemm/mpi.hpp>
#include <cassert>
#include <vector>

namespace ag = anygemm;

namespace {

void overlap(int k, int m) {
  ag::Context ctx;                        // the ranks of a node spread over its GPUs
  ag::Grid grid(MPI_COMM_WORLD, {2, 3});  // or {2, 3, ag::GridOrder::by_columns}
  ag::Layout tall = grid.block_cyclic(k, m, 64, 64), small = grid.cyclic(m, m);

  std::vector<double> a(tall.local_rows() * tall.local_cols(), 1.0), c(small.local_rows() * small.local_cols());
  auto A = tall.at(a.data()), C = small.at(c.data());  // local parts in any memory; or at(data, ld)
  ag::gemm(ctx, 1.0, A.t(), A, 0.0, C);

  assert(!c.empty() && std::ranges::count(c, k) == std::ssize(c));
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  overlap(100, 6);
  MPI_Finalize();
}
