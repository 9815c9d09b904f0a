#include <fmt/core.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "check/offload/steps.hpp"
#include "check/table.hpp"
#include "json.hpp"
#include "run_folder.hpp"

namespace anygemm::cli {
namespace {

namespace fs = std::filesystem;

void save_list(const fs::path& file, const std::vector<Program>& programs) {
  if (!(std::ofstream(file) << json_text(programs) << std::flush)) {
    throw Failure(Exit::cannot_write, fmt::format("cannot write '{}': {}", file.string(), std::strerror(errno)));
  }
}

std::vector<Program> load_list(const fs::path& file) {
  std::ifstream stream(file);
  const std::string trouble = stream ? "it is damaged" : std::strerror(errno);
  if (std::optional<std::vector<Program>> programs = parse_programs(stream)) return *programs;
  throw Failure(Exit::bad_input,
                fmt::format("--run: cannot read '{}', which --build writes: {}", file.string(), trouble));
}

template <class Value>
std::string shown(const std::optional<Value>& value, double scale = 1, const char* unit = "") {
  return value ? fmt::format("{:.0f}{}", *value * scale, unit) : "-";
}

std::vector<std::string> row_of(const Program& program, bool ran) {
  std::vector<std::string> row{word_for(program.model), program.compiler, program.version,
                               program.built ? "yes" : "NO"};
  if (!program.built) return row;
  if (ran) {
    const char* host = wants_gpu(program.model) ? "HOST" : "host";
    const char* place = program.on_device.value_or(false) ? "device" : host;
    const char* result = program.right.value_or(false) ? "right" : "WRONG";
    row.insert(row.end(), {program.on_device ? place : "FAILED", program.right ? result : "-",
                           shown(program.bytes_per_second, 1e-9), shown(program.share_of_copy, 100, "%"),
                           shown(program.team), shown(program.occupancy, 100, "%")});
  }
  row.insert(row.end(), {shown(program.registers), program.code.empty() ? "-" : program.code});
  return row;
}

void print_result(const OffloadResult& result, const OffloadRequest& request) {
  const bool ran = !request.build;
  Table table{{"", "model", "compiler", "version", "built"}};
  if (ran) {
    fmt::print("{}; c = a + b on {} floats\n", result.gpu.empty() ? "no GPU" : result.gpu, request.length);
    if (result.gpu_copy) fmt::print("a copy on the device moves {:.0f} GB/s\n", *result.gpu_copy / 1e9);
    if (result.host_copy) fmt::print("a copy on the host moves {:.0f} GB/s\n", *result.host_copy / 1e9);
    fmt::print("\n");
    table[0].insert(table[0].end(), {"ran on", "result", "GB/s", "of copy", "team", "occupancy"});
  }
  table[0].insert(table[0].end(), {"registers", "kernel"});
  std::string remarks;
  for (const Program& program : result.programs) {
    const std::string number = std::to_string(table.size());
    table.push_back(row_of(program, ran));
    table.back().insert(table.back().begin(), number);
    for (const Problem& mended : program.mended) {
      if (program.built) remarks += fmt::format("{}: needs {}: {}\n", number, mended.remedy, mended.cause);
    }
    if (!program.problem) continue;
    remarks += fmt::format("{}: {}\n", number, program.problem->cause);
    remarks += program.problem->remedy.empty() ? fmt::format("   built by: {}\n", program.command)
                                               : fmt::format("   remedy: {}\n", program.problem->remedy);
  }
  print_table(table);
  for (const std::string& note : result.notes) remarks += fmt::format("note: {}\n", note);
  if (!remarks.empty()) fmt::print("\n{}", remarks);
}

}  // namespace

Exit check_offload(const Common& common, const OffloadRequest& request) {
  // A machine that only builds needs no GPU, whatever the settings ask for.
  const Survey device =
      request.build && request.chip ? Survey{} : survey_device(common.options, {}, request.time_limit);
  const DeferredSignals deferred;
  std::optional<RunFolder> temporary;
  if (!request.run) {
    // A compiler that is killed leaves its scratch files behind.
    checked(setenv("TMPDIR", temporary.emplace().path().c_str(), 1));
  }
  const fs::path folder = fs::absolute(request.run ? *request.run : request.build.value_or(temporary->path().string()));

  OffloadResult result{.gpu = device.is_cpu ? "" : device.label.data()};
  if (request.run) {
    result.programs = load_list(folder / kList);
  } else {
    const std::string chip = request.chip.value_or(device.is_cpu ? "" : device.chip());
    if (chip.empty()) result.notes.emplace_back("without a GPU, the models for one are built only if --arch names it");
    result.programs = build_programs(request, chip, folder);
  }
  if (request.build) {
    save_list(folder / kList, result.programs);
    result.notes.push_back(fmt::format("nothing has run yet; on the GPU's machine, do: {}",
                                       shell_text({"anygemm", "check", "offload", "--run", folder})));
  } else {
    run_programs(request, common.options, device, folder, result);
    std::erase_if(result.programs,
                  [&](const Program& one) { return !std::ranges::contains(request.models, one.model); });
    if (result.programs.empty()) throw Failure(Exit::usage, "--model: the folder has no program of these models");
  }

  if (common.json) {
    print_json(result);
  } else {
    print_result(result, request);
  }
  return result.passed() ? Exit::success : Exit::wrong_result;
}

}  // namespace anygemm::cli
