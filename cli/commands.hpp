// What each command is asked. They print their results, and throw `Failure` or `Error`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "anygemm/options.hpp"
#include "core/product.hpp"
#include "failure.hpp"
#include "values.hpp"

namespace anygemm::cli {

/// The flags that every command takes.
struct Common {
  Options options;
  std::map<std::string, std::string> variables;  ///< The same settings, as the environment would give them.
  bool json = false;
};

struct SweepRequest {
  bool wanted = false;
  int first = 1;  ///< Cases are numbered from 1.
  int count = 300;
  double most_seconds = 600;
  Interface through = Interface::cpp;
};

struct BenchRequest {
  std::vector<Extent> shapes;  ///< Empty: one that suits the device.
  std::vector<Type> types;     ///< Empty: float64, and without a grid complex128 too.
  std::vector<Transpositions> transpositions{Transpositions{}};
  Memory operands = Memory::device;
  std::optional<double> seconds;  ///< Empty: a turn that suits the device.
  int rounds = 3;
  double phi = 0.5;
  std::uint32_t seed = 1;
  Index samples = 4096;
  bool wait = false;  ///< After each call, also where calls could follow each other on a stream.
  SweepRequest sweep;
  std::optional<GridShape> grid;
  std::vector<Blocks> blocks;  ///< Empty: `default_blocks`.
};

struct MultiplyRequest {
  std::string a;
  std::string b;
  std::optional<std::string> c;  ///< Empty: the output as it is now.
  std::string output;
  Scalar alpha = 1;
  Scalar beta = 0;
  Transpositions transpositions;
};

struct ExplainRequest {
  Extent shape;
  Index batch = 1;
  Type type = Type::f64;
  Scalar beta = 0;
  Transpositions transpositions;
  Placement operands{Memory::device, Memory::device, Memory::device};
  std::optional<std::string> card;
  int gpus = 1;  ///< How many such cards.
  std::optional<GridShape> grid;
  std::vector<Blocks> blocks;  ///< Empty: `default_blocks`.
};

struct RunRequest {
  std::span<const char* const> command;  ///< The end of `argv`, so a null pointer follows it.
  std::optional<std::string> report;
  bool dry_run = false;
  std::string card = "H100";
};

struct CheckRequest {
  static constexpr int kUsualRepeats = 20;  ///< A fault that strikes one call in ten then shows in 88% of its cells.

  std::string program;         ///< As it was called, for the command that repeats a case.
  std::vector<Extent> shapes;  ///< These three have defaults if they are empty.
  std::vector<Type> types;
  std::vector<Transpositions> transpositions;
  std::optional<Placement> operands;  ///< Empty: all.
  std::vector<Subject> subjects{kSubjects.begin(), kSubjects.end()};
  std::optional<std::string> blas;
  std::optional<int> xnack;    ///< Empty: both.
  std::optional<int> repeats;  ///< Empty: `kUsualRepeats`, or fewer where those would take long.
  std::uint32_t seed = 1;
  double time_limit = 30;
};

struct OffloadRequest {
  std::vector<std::vector<std::string>> compilers;  ///< Each with its flags. Empty: all that are found.
  std::vector<Model> models{Model::cuda,          Model::hip,        Model::openacc,
                            Model::openmp_target, Model::openmp_cpu, Model::serial};
  std::optional<std::string> chip;   ///< Empty: that of the GPU here.
  std::optional<std::string> build;  ///< A folder, to do only this step.
  std::optional<std::string> run;
  Index length = Index{1} << 28;
  double time_limit = 120;
};

/// Returns the program's exit status, whatever that is, or dies by its signal.
Exit run(const Common& common, const RunRequest& request);
Exit bench(const Common& common, BenchRequest request);
Exit sweep(const Common& common, BenchRequest request);
/// On all ranks of an MPI job. `anygemm` has no MPI, and hands its `arguments` over to `anygemm-mpi`.
Exit bench_grid(const Common& common, const BenchRequest& request, std::span<const char* const> arguments);
Exit multiply(const Common& common, const MultiplyRequest& request);
Exit explain(const Common& common, const ExplainRequest& request);
Exit explain_grid(const Common& common, const ExplainRequest& request);
Exit devices(const Common& common);
Exit check(const Common& common, CheckRequest request);
Exit check_offload(const Common& common, const OffloadRequest& request);

}  // namespace anygemm::cli
