// Under mpirun: `mpi_tests cpu|sim|gpu [mpi|nccl] [GoogleTest's flags]`.
#include <gtest/gtest.h>
#include <mpi.h>

#include <cstdlib>
#include <string>
#include <string_view>

#include "sample.hpp"
#include "support/testbed.hpp"

using namespace anygemm::test;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm communicator,
              MPI_Request* request) {
  bytes_sent += count;
  return PMPI_Isend(data, count, type, peer, tag, communicator, request);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&argc, argv);
  const std::string_view target = argc > 1 ? argv[1] : "cpu";
  setenv("ANYGEMM_TRANSPORT", argc > 2 ? argv[2] : "mpi", 1);
  // NCCL lets ranks share a GPU only if they seem to be on different hosts.
  setenv("NCCL_HOSTID", std::to_string(my_rank()).c_str(), 1);
  setenv("NCCL_SOCKET_IFNAME", "lo", 1);
  setenv("NCCL_IB_DISABLE", "1", 1);
  const int status = run_tests(target == "gpu" ? Target::gpu : target == "sim" ? Target::simulator : Target::cpu);
  MPI_Finalize();
  return status;
}
