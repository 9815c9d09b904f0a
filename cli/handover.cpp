// `bench_grid` for the program that must start without MPI.
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <vector>

#include "commands.hpp"
#include "installation.hpp"

namespace anygemm::cli {

Exit bench_grid(const Common& /*common*/, const BenchRequest& /*request*/, std::span<const char* const> arguments) {
  const std::filesystem::path sibling = folder_of_programs() / "anygemm-mpi";
  std::vector<const char*> words(arguments.begin(), arguments.end());
  words.front() = sibling.c_str();
  words.push_back(nullptr);
  execv(sibling.c_str(), const_cast<char* const*>(words.data()));
  const int error = errno;
  throw Failure(error == ENOENT ? Exit::not_found : Exit::cannot_execute,
                fmt::format("a benchmark on a grid of ranks needs '{}', which is built only with MPI: {}",
                            sibling.string(), std::strerror(error)));
}

}  // namespace anygemm::cli
