#include <fmt/core.h>

#include <cstdlib>
#include <thread>

#include "check/offload/output.hpp"
#include "check/offload/steps.hpp"
#include "progress_bar.hpp"

namespace anygemm::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kWarp = 32;
constexpr Index kShortLength = Index{1} << 20;

/// Bytes read and written in a second, by the fastest of a few copies. On the CPU every thread copies a piece.
double measure_copy(const Options& options, Index bytes, double time_limit) {
  const Shared<double> best;
  const auto measure = [&] {
    Device& device = Context(options).engine().device();
    const int pieces = device.info().is_cpu() ? device.info().processors : 1;
    const Index entries = ceil_div(bytes / size_of(Type::f32), pieces);
    const Allocation memory = device.allocate(Memory::device, 2 * pieces * entries * sizeof(float));
    const auto seconds_of = [&](const std::function<void(Queue&, float*)>& work) {
      const auto work_on = [&](int piece) {
        const std::unique_ptr<Queue> queue = device.open_queue({});
        work(*queue, static_cast<float*>(memory.get()) + 2 * piece * entries);
        queue->finish();
      };
      const Stopwatch stopwatch;
      std::vector<std::jthread> threads;
      for (int piece = 1; piece < pieces; ++piece) threads.emplace_back(work_on, piece);
      work_on(0);
      threads.clear();
      return stopwatch.seconds();
    };
    // Pages that were never written would all be one page of zeros.
    seconds_of([&](Queue& queue, float* piece) { queue.add(1, {}, 0, {piece, Type::f32, entries, 2, entries}); });
    const Index piece_bytes = entries * size_of(Type::f32);
    for (int round = 0; round < 5; ++round) {
      const double seconds =
          seconds_of([&](Queue& queue, float* piece) { queue.copy({piece + entries, piece, piece_bytes}); });
      *best = std::max(*best, 2 * static_cast<double>(pieces * piece_bytes) / seconds);
    }
  };
  run_in_child(measure, {}, time_limit).require("measuring the speed of a copy");
  return *best;
}

/// The share of a multiprocessor's warps that NVIDIA's limits on registers and blocks leave to a kernel.
double occupancy_of(int architecture, int registers, int team) {
  const bool is_large = architecture < 75 || architecture == 80 || architecture / 10 == 9 || architecture / 10 == 10;
  const int most_warps = is_large ? 64 : architecture == 75 ? 32 : 48;
  const int most_blocks = is_large ? 32 : architecture < 89 ? 16 : 24;
  // Four schedulers have 16384 registers each, and a warp gets them in units of 256.
  const int warps_by_registers = 4 * (16384 / round_up(std::max(registers, 1) * kWarp, 256));
  const int warps = ceil_div(std::max(team, 1), kWarp);
  return static_cast<double>(std::min(std::min(most_warps, warps_by_registers) / warps, most_blocks) * warps) /
         most_warps;
}

/// A runtime may give a team fewer threads than were asked for.
std::optional<int> team_in(std::string_view log) {
  for (const std::string_view line : split(log, '\n')) {
    if (!line.contains("add_vectors")) continue;
    if (const auto warps = number_after(line, "(threads: ")) return *warps * number_after(line, "(lanes: ").value_or(1);
    if (const auto workers = number_after(line, "workers="))
      return *workers * number_after(line, "vectors=").value_or(1);
    if (const auto threads = number_after(line, "blocks and ")) return threads;
  }
  return {};
}

std::string setting_of(const char* name) {
  const char* value = std::getenv(name);
  return lower_case(trimmed(value == nullptr ? "" : value));
}

class Runner {
 public:
  Runner(const OffloadRequest& request, const Survey& device, const fs::path& folder)
      : request_(request), device_(device), libraries_(fs::absolute(folder / "lib")) {
    const char* inherited = std::getenv("LD_LIBRARY_PATH");
    const bool inherits = inherited != nullptr && *inherited != '\0';
    if (fs::is_directory(libraries_)) {
      variables_["LD_LIBRARY_PATH"] = libraries_.string() + (inherits ? std::string(":") + inherited : "");
    }
    if (!device.is_cpu) variables_["OMP_DEFAULT_DEVICE"] = std::to_string(device.index);
  }

  void run(const fs::path& executable, Program& program) const {
    const Ending ending =
        run_program(command_of(executable, request_.length, teams_for(program.model)), variables_, request_.time_limit);
    const std::string facts = "\n" + ending.output;
    const auto on_device = number_after(facts, "\non_device ");
    const auto seconds = number_after<double>(facts, "\nseconds ");
    const auto wrong = number_after<Index>(facts, "\nwrong ");
    if (!ending.succeeded || !on_device || !seconds || !wrong) {
      program.problem = explain_crash(ending);
      return;
    }
    program.on_device = *on_device != 0;
    program.right = *wrong == 0;
    program.bytes_per_second = 3 * sizeof(float) * static_cast<double>(request_.length) / *seconds;
    if (*program.on_device || program.model == Model::openmp_cpu) program.team = number_after(facts, "\nteam ");
    program.occupancy = number_after<double>(facts, "\noccupancy ");
    if (const auto registers = number_after(facts, "\nregisters ")) program.registers = registers;

    if (*program.on_device && !program.occupancy) ask_runtime(executable, program);
    if (!*program.right) {
      program.problem = {fmt::format("{} of {} sums are wrong", *wrong, request_.length), {}};
    } else if (wants_gpu(program.model) && !*program.on_device) {
      program.problem = explain_fallback(executable, program);
      program.problem->cause.insert(0, "it ran on the host: ");
    }
  }

 private:
  static Words command_of(const fs::path& executable, Index length, const std::vector<int>& teams) {
    Words command{fs::absolute(executable), std::to_string(length)};
    for (const int team : teams) command.push_back(std::to_string(team));
    return command;
  }

  static std::vector<int> teams_for(Model model) {
    const int threads = Context("cpu").device().processors;
    if (model == Model::serial) return {1};
    if (model == Model::openmp_cpu) return {threads, (threads + 1) / 2};
    return {128, 64, 256, 512, 1024};
  }

  [[nodiscard]] Ending run_briefly(const fs::path& executable, int team, Variables more) const {
    more.insert(variables_.begin(), variables_.end());
    return run_program(command_of(executable, std::min(request_.length, kShortLength), {team}), more,
                       request_.time_limit);
  }

  /// In a run of its own, since the log would slow the timed one.
  void ask_runtime(const fs::path& executable, Program& program) const {
    const Ending log =
        run_briefly(executable, program.team.value_or(kWarp), {{"GOMP_DEBUG", "1"}, {"LIBOMPTARGET_INFO", "16"}});
    if (const auto team = team_in(log.output)) program.team = team;
    if (const auto registers = registers_in(log.output)) program.registers = registers;
    if (program.registers && program.team && !device_.is_cpu && !device_.is_hip) {
      program.occupancy = occupancy_of(device_.architecture, *program.registers, *program.team);
    }
  }

  [[nodiscard]] std::string rebuild_for_this_gpu() const {
    return fmt::format("build with --arch {}", device_.is_cpu ? "for this GPU" : device_.chip());
  }

  [[nodiscard]] Problem explain_crash(const Ending& ending) const {
    const std::string_view output = ending.output;
    if (const std::string_view library = after(output, "error while loading shared libraries: "); !library.empty()) {
      return {fmt::format("{} is not on this machine", library.substr(0, library.find(':'))),
              fmt::format("copy it into {}, or add its folder to LD_LIBRARY_PATH", libraries_.string())};
    }
    Problem problem{line_with(output, "error")};
    if (ending.succeeded) problem.cause = "it ended without a result";
    if (ending.hung || problem.cause.empty()) problem.cause = ending.cause;
    if (output.contains("no kernel image") || output.contains("NoBinaryForGpu") ||
        output.contains("invalid device function")) {
      problem.remedy = rebuild_for_this_gpu();
    } else if (output.contains("driver version is insufficient") || output.contains("unsupported toolchain")) {
      problem.remedy = "build with a toolkit that is no newer than the driver";
    } else if (output.contains("out of memory")) {
      problem.remedy = "give a shorter --length";
    }
    return problem;
  }

  /// Whether the code is only for other chips: machine code runs within its major version, PTX on all later ones.
  [[nodiscard]] bool is_for_other_chip(const std::string& code) const {
    if (device_.is_hip) return !code.contains(device_.chip());
    const auto machine = number_after(code, "machine sm_");
    const auto ptx = number_after(code, "PTX sm_");
    const int chip = device_.architecture;
    return !(machine && *machine / 10 == chip / 10 && *machine <= chip) && !(ptx && *ptx <= chip);
  }

  [[nodiscard]] Problem explain_fallback(const fs::path& executable, const Program& program) const {
    const bool openacc = program.model == Model::openacc;
    const char* variable = openacc ? "ACC_DEVICE_TYPE" : "OMP_TARGET_OFFLOAD";
    if (setting_of(variable) == (openacc ? "host" : "disabled"))
      return {fmt::format("{} says so", variable), "unset it"};
    if (device_.is_cpu) return {"anygemm finds no GPU here either", "see 'anygemm devices'"};
    if (program.code.empty() && program.family != Family::nvhpc) {
      return {"the program holds no device code", "take a compiler that is built for offloading"};
    }
    if (program.family == Family::clang && program.has_new_cubin && number_after(program.version, "") < 22) {
      return {"the machine code is in the format of CUDA 13, which the runtime of this Clang skips without a word",
              "--cuda-path=FOLDER with CUDA 12, or take Clang 22"};
    }
    if (!program.code.empty() && is_for_other_chip(program.code)) {
      return {fmt::format("the GPU is {}, and the code is {}", device_.chip(), program.code), rebuild_for_this_gpu()};
    }
    if (program.family == Family::gcc) {
      const char* plugin = device_.is_hip ? "libgomp-plugin-gcn.so.1" : "libgomp-plugin-nvptx.so.1";
      return {fmt::format("libgomp offers no device, as when it lacks {}", plugin),
              fmt::format("install that, or copy it and its libgomp.so.1 into {}", libraries_.string())};
    }
    const std::string said = run_briefly(executable, kWarp, {{"OMP_TARGET_OFFLOAD", "MANDATORY"}}).output;
    const std::string_view last_line = split(trimmed(said), '\n').back().substr(0, 300);
    return {said.contains("error") ? std::string(last_line) : "its runtime gives no reason", {}};
  }

  const OffloadRequest& request_;
  const Survey& device_;
  fs::path libraries_;
  Variables variables_;
};

}  // namespace

void run_programs(const OffloadRequest& request, const Options& options, const Survey& device, const fs::path& folder,
                  OffloadResult& result) {
  const Runner runner(request, device, folder);
  const Index bytes = request.length * size_of(Type::f32);
  ProgressBar bar("running");
  for (std::size_t at = 0; at < result.programs.size(); ++at) {
    bar.update(static_cast<double>(at) / static_cast<double>(result.programs.size()));
    Program& program = result.programs[at];
    if (!program.built || !std::ranges::contains(request.models, program.model)) continue;
    runner.run(path_of_program(folder, at, program.model), program);

    if (!program.on_device || (*program.on_device && device.is_cpu)) continue;
    std::optional<double>& copy = *program.on_device ? result.gpu_copy : result.host_copy;
    if (!copy) copy = measure_copy(*program.on_device ? options : Options{.devices = "cpu"}, bytes, request.time_limit);
    program.share_of_copy = *program.bytes_per_second / *copy;
  }
}

}  // namespace anygemm::cli
