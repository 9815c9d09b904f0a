#include <elf.h>
#include <fmt/core.h>
#include <glob.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <set>
#include <sstream>

#include "check/offload/output.hpp"
#include "check/offload/steps.hpp"
#include "elements.hpp"
#include "progress_bar.hpp"

namespace anygemm::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kVectorAddSource =
#include "vector_add.inc"
    ;

/// Compilers are understood only in English.
const Variables kPlainLocale{{"LC_ALL", "C"}};

struct Compiler {
  Words command;
  Family family;
  std::string version;
};

std::optional<Compiler> identify(const Words& command, std::string_view banner) {
  const auto with_version = [&](Family family, std::string_view mark) {
    const std::string_view rest = after(banner, mark);
    return Compiler{command, family, std::string(rest.substr(0, rest.find_first_not_of("0123456789.")))};
  };
  if (banner.contains("Cuda compilation tools")) return with_version(Family::nvcc, "release ");
  if (banner.contains("HIP version")) return with_version(Family::hipcc, "HIP version: ");
  if (banner.contains("clang version")) return with_version(Family::clang, "clang version ");
  if (banner.contains("NVIDIA Compilers and Tools")) return with_version(Family::nvhpc, "nvc++ ");
  const bool is_compiler = banner.contains("++") || banner.contains("gcc");
  if (is_compiler && banner.contains("Free Software Foundation")) return with_version(Family::gcc, ") ");
  return {};
}

Ending ask(Words command, const char* question, double seconds) {
  command.emplace_back(question);
  return run_program(command, kPlainLocale, seconds);
}

/// The first of each name along the PATH and in the vendors' own folders, and each file once.
std::vector<Words> find_compilers() {
  const char* path = std::getenv("PATH");
  std::vector<std::string_view> folders = split(path == nullptr ? "" : path, ':');
  const std::size_t on_path = folders.size();
  folders.insert(folders.end(), {"/usr/local/cuda/bin", "/opt/rocm/bin"});

  std::vector<Words> commands;
  std::set<fs::path> names;
  std::set<fs::path> files;
  for (const char* pattern :
       {"nvcc", "hipcc", "g++", "g++-[0-9]*", "clang++", "clang++-[0-9]*", "amdclang++", "nvc++"}) {
    for (std::size_t at = 0; at < folders.size(); ++at) {
      glob_t matches{};
      if (folders[at].starts_with('/')) glob((fs::path(folders[at]) / pattern).c_str(), 0, nullptr, &matches);
      for (const fs::path file : std::span(matches.gl_pathv, matches.gl_pathc)) {
        if (access(file.c_str(), X_OK) != 0 || !names.insert(file.filename()).second) continue;
        // Caches and wrappers are one file under many names.
        const fs::path real = fs::canonical(file);
        const bool is_wrapper = !real.filename().string().contains("++") && !real.filename().string().contains("clang");
        if (is_wrapper || files.insert(real).second) commands.push_back({at < on_path ? file.filename() : file});
      }
      globfree(&matches);
    }
  }
  return commands;
}

std::vector<Compiler> list_compilers(const OffloadRequest& request) {
  std::vector<Compiler> compilers;
  for (const Words& command : request.compilers.empty() ? find_compilers() : request.compilers) {
    const Ending banner = ask(command, "--version", request.time_limit);
    if (const std::optional<Compiler> compiler = identify(command, banner.output)) {
      compilers.push_back(*compiler);
    } else if (!request.compilers.empty()) {
      throw Failure(Exit::usage, fmt::format("--compiler: {} is not GCC, Clang, nvc++, nvcc or hipcc{}{}",
                                             shell_text(command), banner.succeeded ? "" : ": ", banner.cause));
    }
  }
  return compilers;
}

/// What the manuals ask for; nothing if the family lacks the model, or the model the chip.
std::optional<Words> flags_for(Family family, Model model, const std::string& chip) {
  const bool nvidia = chip.starts_with("sm_");
  if (wants_gpu(model) && chip.empty()) return {};
  // Compressed code would hide how the kernel is stored.
  if (family == Family::nvcc && model == Model::cuda && nvidia) {
    return Words{"-x", "cu", "-arch=" + chip, "-Xfatbin=-compress=false", "-Xptxas=-v"};
  }
  if (family == Family::hipcc && model == Model::hip && !nvidia) return Words{"--offload-arch=" + chip};
  if (family == Family::nvcc || family == Family::hipcc || model == Model::cuda || model == Model::hip) return {};

  if (model == Model::serial) return Words{};
  if (model == Model::openmp_cpu) return Words{family == Family::nvhpc ? "-mp" : "-fopenmp"};
  const bool openacc = model == Model::openacc;
  if (family == Family::gcc) {
    const char* directives = openacc ? "-fopenacc" : "-fopenmp";
    if (nvidia) return Words{directives, "-foffload=nvptx-none"};
    return Words{directives, "-foffload=amdgcn-amdhsa", "-foffload-options=amdgcn-amdhsa=-march=" + chip};
  }
  if (family == Family::clang && !openacc) {
    if (nvidia) return Words{"-fopenmp", "--offload-arch=" + chip, "-Xcuda-ptxas", "-v"};
    return Words{"-fopenmp", "--offload-arch=" + chip};
  }
  if (family == Family::nvhpc && nvidia) {
    return Words{openacc ? "-acc=gpu" : "-mp=gpu", fmt::format("-gpu=cc{},ptxinfo", chip.substr(3))};
  }
  return {};
}

/// A known message of a compiler. If there are `flags`, the build is tried again with them.
struct Symptom {
  const char* message;
  std::string cause;
  Words flags = {};
  std::string advice = {};
};

std::vector<Symptom> symptoms_of(const Compiler& compiler, const std::string& chip, const std::string& libraries) {
  const bool nvidia = chip.starts_with("sm_");
  const std::string major = compiler.version.substr(0, compiler.version.find('.'));
  const std::string triple = nvidia ? "nvptx64-nvidia-cuda" : "amdgcn-amd-amdhsa";
  const Words by_triple{"-fopenmp-targets=" + triple, "-Xopenmp-target=" + triple, "-march=" + chip};
  const int capability = number_after(chip, "sm_").value_or(0);
  const std::string gcc_chip = capability >= 80 ? "sm_80" : capability >= 75 ? "sm_75" : "sm_70";
  const std::string no_offload = "this GCC has no offload compiler for the GPU";
  const std::string get_offload = fmt::format("install gcc-{}-offload-{}", major, nvidia ? "nvptx" : "amdgcn");
  const std::string no_openmp = "this Clang has no OpenMP runtime";
  const std::string get_openmp = fmt::format("install libomp-{}-dev", major);
  if (compiler.family == Family::gcc) {
    return {{"could not find accel/", no_offload, {}, get_offload},
            {"is not configured to support", no_offload, {}, get_offload},
            {"is not defined for option 'gpu-name'",
             "ptxas has dropped the chip that GCC targets by default",
             {"-foffload-options=nvptx-none=-misa=" + gcc_chip},
             "take a newer GCC, or an older ptxas"},
            {"-fcf-protection=full' is not supported",
             "the distribution's hardening reaches the GPU's code",
             {"-fcf-protection=none", "-fno-stack-protector"}},
            {"DT_TEXTREL", "GCC's offload tables are not position-independent", {"-no-pie"}}};
  }
  if (compiler.family == Family::clang) {
    return {{"unused during compilation: '--offload-arch",
             "this Clang ignores --offload-arch, and makes no device code", by_triple},
            {"failed to deduce triple", "this Clang does not know " + chip + " by name", by_triple},
            {"no library 'libomptarget-",
             "Clang does not find its device runtime",
             {fmt::format("--libomptarget-{}-bc-path={}", nvidia ? "nvptx" : "amdgpu", libraries)}},
            {"bitcode library '",
             "this Clang has no device runtime for " + chip,
             {},
             fmt::format("install libomp-{}-dev, or take a Clang that was built with one", major)},
            {"cannot find libdevice",
             "Clang finds no CUDA toolkit that it can use for " + chip,
             {},
             "--cuda-path=FOLDER, or take a newer Clang"},
            {"cannot find ROCm device library", "Clang finds no ROCm", {}, "--rocm-path=FOLDER"},
            {"'omp.h' file not found", no_openmp, {}, get_openmp},
            {"cannot find -lomp", no_openmp, {}, get_openmp}};
  }
  return {{"unsupported GNU version", "the host compiler is too new for nvcc", {}, "-ccbin g++-N, with an older GCC"},
          {"Unsupported gpu architecture", "this toolkit does not know " + chip, {}, "take another version of it"},
          {"cannot find ROCm device library", "hipcc finds no device library for " + chip, {}, "--rocm-path=FOLDER"}};
}

/// Finds the device code that a toolchain has put into an executable.
void read_code(const fs::path& executable, Program& program) {
  constexpr int kNewCubinAbi = 8;
  std::stringstream buffer;
  buffer << std::ifstream(executable, std::ios::binary).rdbuf();
  const std::string bytes = buffer.str();

  std::set<std::string> forms;
  for (std::size_t at = 1; (at = bytes.find(ELFMAG, at)) != std::string::npos; ++at) {
    if (at + sizeof(Elf64_Ehdr) > bytes.size()) break;
    const auto header = load<Elf64_Ehdr>(reinterpret_cast<const std::byte*>(&bytes[at]));
    if (header.e_machine == EM_CUDA) {
      program.has_new_cubin = header.e_ident[EI_ABIVERSION] >= kNewCubinAbi;
      forms.insert(fmt::format("machine sm_{}", header.e_flags >> (program.has_new_cubin ? 8 : 0) & 0xff));
    } else if (header.e_machine == EM_AMDGPU) {
      const std::string_view name = after(std::string_view(bytes).substr(at), "amdhsa--");
      forms.insert(fmt::format("machine {}", name.substr(0, name.find_first_not_of("gfx0123456789abcde"))));
    }
  }
  // GCC adds its libraries, which are for older chips.
  int newest = 0;
  for (std::string_view rest = bytes; !(rest = after(rest, ".target sm_")).empty();) {
    newest = std::max(newest, take_unsigned<int>(rest).value_or(0));
  }
  for (const std::string& form : forms) program.code += (program.code.empty() ? "" : ", ") + form;
  if (newest > 0) program.code += fmt::format("{}PTX sm_{}", program.code.empty() ? "" : ", ", newest);
}

/// Clang keeps its runtimes two folders above its resources, and does not tell its programs so.
std::string libraries_of(const Compiler& compiler, double seconds) {
  if (compiler.family != Family::clang) return {};
  return fs::path(trimmed(ask(compiler.command, "-print-resource-dir", seconds).output)).parent_path().parent_path();
}

Program build(const Compiler& compiler, Model model, const std::string& chip, const fs::path& source,
              const fs::path& executable, double seconds) {
  Program program{model, compiler.family, shell_text(compiler.command), compiler.version};
  const std::string libraries = libraries_of(compiler, seconds);
  std::string macro = fmt::format("-DMODEL_{}", word_for(model));
  for (char& letter : std::span(macro).subspan(1))
    letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));

  Words flags = *flags_for(compiler.family, model, chip);
  flags.insert(flags.begin(), {"-O3", macro});
  if (!libraries.empty()) flags.insert(flags.end(), {"-Xlinker", "-rpath", "-Xlinker", libraries});
  std::vector<Symptom> symptoms = symptoms_of(compiler, chip, libraries);
  while (true) {
    // The user's own flags come last, and so win.
    Words command = compiler.command;
    const auto own_flags = std::ranges::find_if(command, [](const std::string& word) { return word.starts_with('-'); });
    command.insert(own_flags, flags.begin(), flags.end());
    command.insert(command.end(), {source, "-o", executable});
    program.command = shell_text(command);
    fs::remove(executable);
    const Ending ending = run_program(command, kPlainLocale, seconds);

    const auto is_shown = [&](const Symptom& symptom) { return ending.output.contains(symptom.message); };
    const auto curable =
        std::ranges::find_if(symptoms, [&](const Symptom& one) { return is_shown(one) && !one.flags.empty(); });
    if (curable != symptoms.end()) {
      program.mended.push_back({curable->cause, shell_text(curable->flags)});
      flags.append_range(curable->flags);
      curable->flags.clear();
      continue;
    }
    program.built = ending.succeeded;
    if (program.built) {
      program.registers = registers_in(ending.output);
      if (wants_gpu(model)) read_code(executable, program);
    } else if (const auto known = std::ranges::find_if(symptoms, is_shown); known != symptoms.end()) {
      program.problem = {known->cause, known->advice};
    } else {
      const std::string error = line_with(ending.output, "error");
      program.problem = {error.empty() || ending.hung ? ending.cause : error, {}};
    }
    return program;
  }
}

}  // namespace

std::vector<Program> build_programs(const OffloadRequest& request, const std::string& chip, const fs::path& folder) {
  const std::vector<Compiler> compilers = list_compilers(request);
  std::vector<std::pair<Model, const Compiler*>> jobs;
  for (const Model model : std::set(request.models.begin(), request.models.end())) {
    for (const Compiler& compiler : compilers) {
      if (flags_for(compiler.family, model, chip)) jobs.emplace_back(model, &compiler);
    }
  }
  if (jobs.empty()) {
    throw Failure(Exit::not_found, chip.empty() && !compilers.empty()
                                       ? "there is no GPU here: name the one to build for with --arch"
                                       : "no compiler here builds these models: name one with --compiler, or use "
                                         "--build on another machine and --run on this one");
  }

  const fs::path source = folder / "offload-source.cpp";
  std::error_code shown_by_the_write;
  fs::create_directories(folder, shown_by_the_write);
  if (!(std::ofstream(source) << kVectorAddSource << std::flush)) {
    throw Failure(Exit::cannot_write, fmt::format("cannot write '{}': {}", source.string(), std::strerror(errno)));
  }
  fs::remove(folder / kList);  // If this build is cut short, an earlier list would name the wrong programs.
  ProgressBar bar("building");
  std::vector<Program> programs;
  for (const auto& [model, compiler] : jobs) {
    bar.update(static_cast<double>(programs.size()) / static_cast<double>(jobs.size()));
    const fs::path executable = path_of_program(folder, programs.size(), model);
    programs.push_back(build(*compiler, model, chip, source, executable, request.time_limit));
  }
  return programs;
}

}  // namespace anygemm::cli
