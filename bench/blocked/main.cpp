// A loop of products whose A is never stored, as a plain program does it and as anygemm does.
#include <fmt/core.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <future>
#include <set>
#include <string>
#include <vector>

#include "blocked/rows.hpp"
#include "common/program.hpp"

namespace bench::blocked {
namespace {

constexpr const char* kChildFlag = "--one-cpu-child";

struct Flags {
  std::set<std::string> parts;
  Sizes sizes;
  std::vector<Index> lengths = {500, 5000};
  std::vector<Level> levels = {Level::inputs_in_c_out, Level::c_out, Level::resident};
  double cpu_seconds = 3;
  bool is_child = false;

  [[nodiscard]] bool wants(const char* part) const { return parts.empty() || parts.contains(part); }

  [[nodiscard]] std::vector<Sizes> cases() const {
    std::vector<Sizes> result;
    for (const Index length : lengths) result.emplace_back(sizes).length = length;
    return result;
  }
};

void declare(CLI::App& app, Flags& flags) {
  const CLI::Range count(1, 100'000'000);
  app.option_defaults()->always_capture_default()->delimiter(',');
  app.add_option("--parts", flags.parts, "One CPU thread, all of them, the GPU")
      ->check(CLI::IsMember({"cpu1", "cpu", "gpu"}))
      ->default_str("all");
  app.add_option("--levels", flags.levels, "On the GPU: 1, inputs in and C out at each step; 2, C out; 3, resident")
      ->check(CLI::Range(1, 3));
  app.add_option("--rows", flags.sizes.m, "Rows of P and C")->check(count);
  app.add_option("--cols", flags.sizes.n, "Columns of B and C")->check(count);
  app.add_option("--lengths", flags.lengths, "Lengths of v; k is five times that")->check(count);
  app.add_option("--outer", flags.sizes.outer, "Steps of the outer loop, in which P changes")->check(count);
  app.add_option("--inner", flags.sizes.inner, "Steps of the inner loop, in which B changes")->check(count);
  app.add_option("--cpu-seconds", flags.cpu_seconds, "Time for a CPU variant, which limits its steps and rows")
      ->check(CLI::Range(0.0, 1e6));
  app.add_flag(kChildFlag, flags.is_child)->group("");
}

/// Runs this program again on one CPU. Any BLAS and anygemm count their threads by the affinity that they start with.
bool run_child_on_one_cpu(std::vector<const char*> arguments) {
  arguments.insert(arguments.end(), {kChildFlag, nullptr});
  std::fflush(stdout);
  // The child inherits the affinity of the thread that starts it.
  const auto spawn = [&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    pid_t child = 0;
    int status = 0;
    if (sched_setaffinity(0, sizeof(one), &one) != 0 ||
        posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, const_cast<char**>(arguments.data()), environ) != 0 ||
        waitpid(child, &status, 0) != child || !WIFEXITED(status) || WEXITSTATUS(status) > 1) {
      throw std::runtime_error("the process for one CPU failed");
    }
    return WEXITSTATUS(status) == 0;
  };
  return std::async(std::launch::async, spawn).get();
}

bool run(const Flags& flags, const std::vector<const char*>& arguments) {
  if (flags.is_child) return run_cpu_rows(flags.cases(), flags.cpu_seconds);

  fmt::print(
      "C = kron(v^T, P) B, with P {} x {} and B k x {}. A step's time is the median of all but the first.\n"
      "All variants are held against one reference; the error is the worst sampled, in units of 2^-53 |A||B|.\n",
      flags.sizes.m, kWidth, flags.sizes.n);
  bool right = true;
  if (flags.wants("cpu1")) right &= run_child_on_one_cpu(arguments);
  if (flags.wants("cpu")) right &= run_cpu_rows(flags.cases(), flags.cpu_seconds);
  if (flags.wants("gpu")) {
    const ag::Context context;
    if (can_run_on_gpu(context, "gpu", !flags.parts.empty())) {
      if constexpr (kHasCuda) right &= run_gpu_rows(context, flags.cases(), flags.levels);
    }
  }
  return right;
}

}  // namespace
}  // namespace bench::blocked

int main(int argc, char** argv) try {
  CLI::App app("Times C = kron(v^T, P) B in a loop: plainly, with a generated A and with a structured one.");
  bench::blocked::Flags flags;
  bench::blocked::declare(app, flags);
  CLI11_PARSE(app, argc, argv);
  return bench::exit_status(bench::blocked::run(flags, {argv, argv + argc}));
} catch (const std::exception& error) {
  return bench::exit_status(error);
}
