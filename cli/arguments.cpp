#include "arguments.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "anygemm/context.hpp"
#include "commands.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "json.hpp"

namespace anygemm::cli {
namespace {

constexpr const char* kExitCodes =
    "Exit codes: 0 success, 1 wrong result, 2 bad flag or setting, 3 bad input,\n"
    "4 cannot write, 5 no such device, 6 out of memory, 7 device failure, 8 internal error.";
constexpr const char* kShapeHelp = "N or MxNxK: C is M x N, and K is summed over";
constexpr const char* kTypeNames = "float32 (s), float64 (d), complex64 (c), complex128 (z), float16, bfloat16, int8";

/// An option whose text `parse` turns into `target`.
template <class Target, class Parser>
CLI::Option* add_parsed(CLI::App& app, const std::string& name, Target& target, const Parser& parse,
                        const std::string& help) {
  return app.add_option_function<std::string>(
      name, [&target, parse = std::decay_t<Parser>(parse)](const std::string& text) { target = parse(text); }, help);
}

/// As `add_parsed`, for a parser that names the flag in its errors.
template <class Target, class Value>
CLI::Option* add_named(CLI::App& app, const std::string& name, Target& target,
                       Value (*parse)(std::string_view, std::string_view), const std::string& help) {
  return add_parsed(app, name, target, [name, parse](const std::string& text) { return parse(text, name); }, help);
}

/// Items separated by commas, or given one by one, replace `target`.
template <class Value>
CLI::Option* add_list(CLI::App& app, const std::string& name, std::vector<Value>& target,
                      Value (*parse)(std::string_view), const std::string& help) {
  const auto read = [&target, parse](const std::vector<std::string>& items) {
    target.clear();
    for (const std::string& item : items) target.push_back(parse(item));
  };
  return app.add_option_function<std::vector<std::string>>(name, read, help)->delimiter(',');
}

/// `Target` is `Number`, or an optional one. The parser's own conversion would take 010 for octal.
template <class Target, class Number = Target>
CLI::Option* add_number(CLI::App& app, const std::string& name, Target& target, int least, int most,
                        const std::string& help) {
  const auto parse = [=](const std::string& text) {
    return static_cast<Number>(parse_number(text, name, {least, most, std::is_integral_v<Number>}));
  };
  CLI::Option* option = add_parsed(app, name, target, parse, help)->type_name("N");
  if constexpr (std::is_same_v<Target, Number>) option->default_str(fmt::format("{}", target));
  return option;
}

void add_common(CLI::App& app, Common& common) {
  Options& options = common.options;
  const std::string group = "Common options";
  const auto stands_for = [&](const std::string& variable, const char* type, CLI::Option* option) {
    option->description(fmt::format("{} [{}]", option->get_description(), variable))->type_name(type)->group(group);
    option->each([&common, variable](const std::string& text) { common.variables[variable] = text; });
  };
  app.add_flag("--json")->description("Print the result, or the error, as JSON")->group(group);
  stands_for("ANYGEMM_DEVICES", "SELECTOR",
             add_parsed(
                 app, "--devices", options.devices, [](const std::string& text) { return text; },
                 "auto, cpu, gpu, all, gpu:0,1, gpu:name=H200, ..."));
  stands_for("ANYGEMM_OFFLOAD", "WHEN",
             add_named(app, "--offload", options.offload, parse_offload, "Use the GPUs: auto, always or never"));
  stands_for("ANYGEMM_MEMORY", "BYTES",
             add_named(app, "--memory", options.memory, parse_bytes, "The most workspace, such as 512M or 4G"));
  stands_for("ANYGEMM_ROUTE", "ROUTE",
             add_named(app, "--route", options.route, parse_route, "auto, vendor, residue or skinny"));
  stands_for("ANYGEMM_INT8", "KERNEL",
             add_named(app, "--int8", options.int8, parse_int8_kernel,
                       "The residue route's kernel: auto, vendor, or strassen0 to 2"));
  const auto verify = [&common] {
    common.options.verify = true;
    common.variables["ANYGEMM_VERIFY"] = "1";
  };
  app.add_flag_callback("--verify", verify, "Check each product with random vectors [ANYGEMM_VERIFY]")->group(group);
}

void add_transpositions(CLI::App& command, Transpositions& target) {
  add_parsed(command, "--trans", target, parse_transpositions,
             "A letter each for A and B: N as it is, T transposed, C conjugate transposed")
      ->type_name("XY=NN");
}

CLI::Option* add_blocks(CLI::App& command, std::vector<Blocks>& target) {
  return add_list(command, "--blocks", target, parse_blocks,
                  "Layouts on the grid: cyclic, block, a block size, or MB/NB/KB; by default one of each")
      ->type_name("LAYOUT")
      ->allow_extra_args(false);
}

CLI::App* add_multiply(CLI::App& app, MultiplyRequest& request) {
  CLI::App& command = *app.add_subcommand("multiply", "Compute alpha op(A) op(B) + beta C on NumPy .npy files");
  command.add_option("A", request.a, "The left factor")->type_name("FILE")->required();
  command.add_option("B", request.b, "The right factor")->type_name("FILE")->required();
  command.add_option("-o,--output", request.output, "The result; it appears whole or not at all")
      ->type_name("FILE")
      ->required();
  add_named(command, "--alpha", request.alpha, parse_scalar, "Real or complex, such as 0.5 or 2-4i")->type_name("Z=1");
  CLI::Option* beta = add_named(command, "--beta", request.beta, parse_scalar, "Likewise")->type_name("Z=0");
  command.add_option("-c,--input-c", request.c, "The C that beta scales; by default the existing output")
      ->type_name("FILE")
      ->needs(beta);
  add_transpositions(command, request.transpositions);
  return &command;
}

void add_sweep(CLI::App& command, SweepRequest& request) {
  CLI::Option* sweep =
      command.add_flag("--sweep", request.wanted, "Draw shapes, layouts and inputs by --seed; list the worst first");
  for (const char* drawn : {"shapes", "--trans", "--operands", "--phi", "--blocks"}) sweep->excludes(drawn);
  add_number(command, "--count", request.count, 1, 1'000'000, "The cases of a sweep")->needs(sweep);
  add_number(command, "--first", request.first, 1, 1'000'000, "The number of its first case")->needs(sweep);
  add_number(command, "--limit", request.most_seconds, 0, 1'000'000, "Start no case after this many seconds")
      ->needs(sweep);
  add_parsed(command, "--through", request.through, parse_interface, "c++, c, fortran, or the drop-ins blas and cublas")
      ->type_name("INTERFACE=c++")
      ->needs(sweep)
      ->excludes("--grid");
}

CLI::App* add_bench(CLI::App& app, BenchRequest& request) {
  CLI::App& command = *app.add_subcommand("bench", "Time anygemm beside the vendor's library, and check its results");
  add_list(command, "shapes", request.shapes, parse_shape,
           fmt::format("{}; by default one that suits the device", kShapeHelp))
      ->type_name("SHAPE");
  add_list(command, "-t,--type", request.types, parse_type, kTypeNames)->type_name("TYPE=d,z")->allow_extra_args(false);
  add_list(command, "--trans", request.transpositions, parse_transpositions, "Pairs of N, T and C, such as NN,TN,CT")
      ->type_name("XY=NN")
      ->allow_extra_args(false);
  add_parsed(command, "--operands", request.operands, parse_bench_memory,
             "device, pageable or pinned; from host memory the vendor's time includes the copies")
      ->type_name("MEMORY=device");
  add_number<std::optional<double>, double>(
      command, "--seconds", request.seconds, 0, 3600,
      "The least time of one turn; by default 1 for given shapes on a GPU, else 0.4; 0.004 in a sweep");
  add_number(command, "--rounds", request.rounds, 1, 1000, "Turns for each side; the median counts");
  // Wider spreads overflow float32 products.
  add_number(command, "--phi", request.phi, 0, 8, "The spread of the entries, (rand - 0.5) exp(phi randn)");
  add_number(command, "--seed", request.seed, 0, INT_MAX, "For the entries and the samples");
  add_number(command, "--samples", request.samples, 1, 1 << 20, "The most entries of C to check");
  add_parsed(command, "--grid", request.grid, parse_grid,
             "Under mpirun: time the distributed product beside one rank; by default the squarest grid")
      ->type_name("PxQ");
  add_blocks(command, request.blocks);
  command.add_flag("--wait", request.wait, "Wait after each call, instead of queueing the calls on a stream");
  add_sweep(command, request.sweep);
  return &command;
}

CLI::App* add_explain(CLI::App& app, ExplainRequest& request) {
  CLI::App& command = *app.add_subcommand("explain", "Show the plan for a product and the reason for it");
  add_parsed(command, "shape", request.shape, parse_shape, kShapeHelp)->type_name("SHAPE")->required();
  add_parsed(command, "-t,--type", request.type, parse_type, kTypeNames)->type_name("TYPE=d");
  add_number(command, "--batch", request.batch, 1, INT_MAX, "Products in a strided batch");
  add_named(command, "--beta", request.beta, parse_scalar, "C is read unless this is 0")->type_name("Z=0");
  add_transpositions(command, request.transpositions);
  add_parsed(command, "--operands", request.operands, parse_memories,
             "device, pageable, pinned or managed; or one each for A, B and C, with commas")
      ->type_name("MEMORY=device");
  CLI::Option* card = command.add_option("--card", request.card, "Plan for a card that need not be here, such as H200")
                          ->type_name("NAME");
  add_number(command, "--gpus", request.gpus, 1, 64, "How many such cards")->needs(card);
  CLI::Option* grid = add_parsed(command, "--grid", request.grid, parse_grid,
                                 "Model the distributed product on a grid of ranks; needs no MPI")
                          ->type_name("PxQ");
  for (const char* other : {"--batch", "--operands", "--gpus"}) grid->excludes(other);
  add_blocks(command, request.blocks)->needs(grid);
  return &command;
}

CLI::App* add_run(CLI::App& app, RunRequest& request) {
  CLI::App& command =
      *app.add_subcommand("run", "Run an unmodified program with the drop-ins, and report on its calls");
  command.footer(
      "After the options: -- PROGRAM [ARGUMENT...]\n"
      "The exit status is the program's; 126 if it cannot be run, 127 if it is not found.");
  command.add_option("--report", request.report, "Write the report as JSON too; one file a rank [ANYGEMM_REPORT]")
      ->type_name("FILE");
  CLI::Option* dry_run = command.add_flag("--dry-run", request.dry_run,
                                          "Leave every call to the program's library, and estimate the gain");
  command.add_option("--card", request.card, "The card to estimate for")->type_name("NAME=H100")->needs(dry_run);
  return &command;
}

void add_time_limit(CLI::App& command, double& seconds, const std::string& help) {
  add_number(command, "--time-limit", seconds, 0, 86400, help)
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("SECONDS");
}

/// A script's empty variable must not pass for the current folder, or for the program itself.
std::string parse_path(std::string_view text, std::string_view flag) {
  if (text.empty()) throw Failure(Exit::usage, fmt::format("{}: the name is empty", flag));
  return std::string(text);
}

CLI::App* add_check(CLI::App& app, CheckRequest& request) {
  CLI::App& command = *app.add_subcommand(
      "check", "Look for wrong products, by the vendor's BLAS and by anygemm, in every kind of memory");
  add_list(command, "shapes", request.shapes, parse_shape, fmt::format("{}; by default four small ones", kShapeHelp))
      ->type_name("SHAPE");
  add_list(command, "-t,--type", request.types, parse_type, "s, d, c or z; by default d, or all with --blas")
      ->type_name("TYPE")
      ->allow_extra_args(false);
  add_list(command, "--trans", request.transpositions, parse_transpositions,
           "By default NN, or NN,TN,NT,CC with --blas")
      ->type_name("XY")
      ->allow_extra_args(false);
  CLI::Option* operands = add_parsed(command, "--operands", request.operands, parse_memories,
                                     "Only this placement of A, B and C, such as managed,device,pinned")
                              ->type_name("MEMORY");
  CLI::Option* only = add_list(command, "--only", request.subjects, parse_subject, "vendor, anygemm or read-back")
                          ->type_name("WHO")
                          ->allow_extra_args(false);
  add_named(command, "--blas", request.blas, parse_path, "Check this host BLAS instead")
      ->type_name("LIBRARY")
      ->excludes(operands, only);
  add_number<std::optional<int>, int>(command, "--xnack", request.xnack, 0, 1, "On AMD, only this HSA_XNACK");
  add_number<std::optional<int>, int>(command, "--repeats", request.repeats, 1, 10000,
                                      "Calls for each cell of the table; by default 20, or fewer on a slow machine");
  add_number(command, "--seed", request.seed, 0, INT_MAX, "For the entries and the order of the calls");
  add_time_limit(command, request.time_limit, "For one call, or for starting the device");
  return &command;
}

CLI::App* add_check_offload(CLI::App& check, OffloadRequest& request) {
  CLI::App& command = *check.add_subcommand("offload", "Find out whether each compiler's loops really run on the GPU");
  for (CLI::Option* of_products : check.get_options()) {
    if (of_products != check.get_help_ptr()) command.excludes(of_products);
  }
  const auto read_compilers = [&request](const std::vector<std::string>& commands) {
    for (const std::string& text : commands) {
      const bool is_file = access(text.c_str(), X_OK) == 0;
      request.compilers.push_back(is_file ? std::vector{text}
                                          : CLI::detail::split_up(parse_path(trimmed(text), "--compiler")));
    }
  };
  CLI::Option* compiler =
      command
          .add_option_function<std::vector<std::string>>(
              "--compiler", read_compilers, "A compiler and any flags, in place of those found; can be repeated")
          ->type_name("COMMAND")
          ->allow_extra_args(false);
  add_list(command, "--model", request.models, parse_model, "cuda, hip, openacc, openmp-target, openmp-cpu, serial")
      ->type_name("MODEL")
      ->allow_extra_args(false);
  CLI::Option* chip =
      add_parsed(command, "--arch", request.chip, parse_chip, "Build for this chip, such as sm_90 or gfx90a")
          ->type_name("CHIP");
  CLI::Option* build =
      add_named(command, "--build", request.build, parse_path, "Only build, into this folder")->type_name("FOLDER");
  add_named(command, "--run", request.run, parse_path, "Only run what --build has left there")
      ->type_name("FOLDER")
      ->excludes(build, compiler, chip);
  add_number(command, "--length", request.length, 1, 1 << 30, "Floats in each vector")->excludes(build);
  add_time_limit(command, request.time_limit, "For one build or one run");
  return &command;
}

/// Takes the program of `run` and its arguments off `arguments`, since the parser would read lists and flags into them.
std::span<const char* const> take_program(std::span<const char* const>& arguments, const CLI::App& run) {
  bool is_run = false;
  for (std::size_t at = 1; at < arguments.size(); ++at) {
    const std::string word = arguments[at];
    if (is_run && (word == "--" || !word.starts_with('-'))) {
      return std::exchange(arguments, arguments.first(at)).subspan(word == "--" ? at + 1 : at);
    }
    if (word.starts_with('-')) {
      const CLI::Option* option = run.get_option_no_throw(word);
      if (option != nullptr && option->get_items_expected_min() > 0) ++at;
    } else if (is_run = word == run.get_name(); !is_run) {
      break;
    }
  }
  return {};
}

/// Whether a launcher has started several ranks. The first variable that is set counts: mpirun may run inside srun.
bool has_other_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* count = std::getenv(name)) return parse_natural(count) > 1;
  }
  return false;
}

Exit print_text(const Common& common, const char* key, const std::string& text, const std::string& for_people) {
  if (common.json) {
    print_json(key, text);
  } else {
    fmt::print("{}", for_people);
  }
  return Exit::success;
}

}  // namespace

Exit run_command(std::span<const char* const> arguments, bool json) {
  Common common{.json = json};
  MultiplyRequest multiply_request;
  BenchRequest bench_request;
  ExplainRequest explain_request;
  RunRequest run_request;
  CheckRequest check_request{.program = arguments[0]};
  OffloadRequest offload_request;

  CLI::App app("Matrix products on the CPU or on GPUs.", "anygemm");
  app.footer(kExitCodes)->require_subcommand(0, 1);
  app.set_version_flag("--version", version(), "Print the version and exit");
  const CLI::App* multiply_command = add_multiply(app, multiply_request);
  const CLI::App* bench_command = add_bench(app, bench_request);
  const CLI::App* devices_command = app.add_subcommand("devices", "List the devices, and mark the chosen ones");
  const CLI::App* explain_command = add_explain(app, explain_request);
  const CLI::App* run_subcommand = add_run(app, run_request);
  CLI::App* check_command = add_check(app, check_request);
  CLI::App* offload_command = add_check_offload(*check_command, offload_request);
  add_common(app, common);
  add_common(*offload_command, common);
  for (CLI::App* command : app.get_subcommands({})) {
    // Options are slow to build, and `run` adds that to every program.
    if (std::ranges::contains(arguments, command->get_name())) add_common(*command, common);
  }

  run_request.command = take_program(arguments, *run_subcommand);
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForHelp&) {
    return print_text(common, "help", app.help(), app.help());
  } catch (const CLI::CallForVersion&) {
    return print_text(common, "version", version(), fmt::format("anygemm {}\n", version()));
  } catch (const CLI::ParseError& error) {
    std::string command;
    for (const CLI::App* at = &app; !at->get_subcommands().empty();) {
      at = at->get_subcommands()[0];
      command += at->get_name() + " ";
    }
    throw Failure(Exit::usage, fmt::format("{} (see 'anygemm {}--help')", error.what(), command));
  }

  if (run_subcommand->parsed()) {
    common.json = app.count("--json") + run_subcommand->count("--json") > 0;  // One of the program's is not ours.
    return run(common, run_request);
  }
  // Passing the limit on file sizes is then an error like a full disk. A program that is run must not inherit this.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  if (multiply_command->parsed()) return multiply(common, multiply_request);
  if (bench_command->parsed()) {
    const bool on_grid = bench_request.grid || !bench_request.blocks.empty() || has_other_ranks();
    if (on_grid) return bench_grid(common, bench_request, arguments);
    return (bench_request.sweep.wanted ? sweep : bench)(common, bench_request);
  }
  if (offload_command->parsed()) return check_offload(common, offload_request);
  if (check_command->parsed()) return check(common, check_request);
  if (devices_command->parsed()) return devices(common);
  if (explain_command->parsed()) return (explain_request.grid ? explain_grid : explain)(common, explain_request);
  throw Failure(Exit::usage, "name a command: run, multiply, bench, check, devices or explain (see 'anygemm --help')");
}

}  // namespace anygemm::cli
