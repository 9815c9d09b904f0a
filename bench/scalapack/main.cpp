// pdgemm through the drop-in, beside ScaLAPACK's own and the same operations in local dgemm calls.
#include <fmt/core.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/program.hpp"
#include "common/table.hpp"
#include "scalapack/race.hpp"

namespace bench {
namespace {

constexpr const char* kUsage = R"(usage: mpirun -n 2 bench_scalapack [OPTION VALUE]... [CASE]...
  CASE       nn1, nn256, nt, tt, long-k, long-m or ladder, by default all; or OPS:MxNxK:BLOCK, such as TN:900x800x700:64
  --grid     such as 2x1, and may be repeated; by default one column, then one row
  --rivals   any of local,scalapack,dropin
  --rounds   the most turns of each rival (7); the median leaves out the first
  --seconds  after which a rival gets no further turn at a case (3))";

std::vector<Case> known_cases() {
  constexpr int kSide = 3072;
  std::vector<Case> cases = {
      {"nn1", "NN", kSide, kSide, kSide, {1}}, {"nn256", "NN", kSide, kSide, kSide},
      {"nt", "NT", kSide, kSide, kSide},       {"tt", "TT", kSide, kSide, kSide, {48, 5}, {100, 17}, {64, 3}},
      {"long-k", "TN", 544, 544, 54272, {32}}, {"long-m", "NN", 54272, 544, 544, {32}}};
  for (const int side : {8, 32, 64, 128, 192, 256, 384, 512, 768, 1024})
    cases.push_back({"ladder", "NN", side, side, side, {32}});
  return cases;
}

std::vector<Case> cases_named(const std::string& word) {
  std::vector<Case> cases = known_cases();
  std::erase_if(cases, [&](const Case& known) { return known.name != word; });
  if (!cases.empty()) return cases;
  Case x{"given", word.substr(0, 2)};
  char mark = 0;
  std::istringstream in(word.substr(x.ops.size()));
  in >> mark >> x.m >> mark >> x.n >> mark >> x.k >> mark >> x.a.block;
  if (!in || !in.eof() || x.ops.find_first_not_of("NT") != std::string::npos ||
      std::min({x.m, x.n, x.k, x.a.block}) < 1)
    throw std::invalid_argument(fmt::format("'{}' is no case\n{}", word, kUsage));
  x.b = x.c = x.a;
  return {x};
}

struct Request {
  std::vector<Case> cases;
  std::vector<ag::GridShape> grids;
  Rules rules;

  void set(const std::string& option, const std::string& value, int ranks) {
    std::istringstream in(value);
    bool good = true;
    if (option == "--grid") {
      ag::GridShape& grid = grids.emplace_back();
      char mark = 0;
      good = in >> grid.rows >> mark >> grid.cols && mark == 'x' && grid.rows >= 1;
      if (good && Index{grid.rows} * grid.cols != ranks)
        throw std::invalid_argument(fmt::format("the grid {} does not have {} ranks", value, ranks));
    } else if (option == "--rivals") {
      constexpr std::array<std::string_view, kRivals> kNames{"local", "scalapack", "dropin"};
      rules.runs = {};
      for (std::string name; good && std::getline(in >> std::ws, name, ',');) {
        const auto rival = std::ranges::find(kNames, name) - kNames.begin();
        good = rival < kRivals;
        if (good) rules.runs.at(rival) = true;
      }
      good = good && std::ranges::contains(rules.runs, true);
    } else if (option == "--rounds") {
      good = in >> rules.rounds && rules.rounds >= 1;
    } else if (option == "--seconds") {
      good = in >> rules.seconds && rules.seconds >= 0;
    } else {
      throw std::invalid_argument(kUsage);
    }
    if (!good || !in.eof()) throw std::invalid_argument(fmt::format("{} cannot be '{}'\n{}", option, value, kUsage));
  }
};

Request read_request(std::span<char*> words, int ranks) {
  Request request;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string text = *word;
    if (text.starts_with('-')) {
      if (++word == words.end()) throw std::invalid_argument(kUsage);
      request.set(text, *word, ranks);
    } else {
      for (const Case& x : cases_named(text)) request.cases.push_back(x);
    }
  }
  if (request.cases.empty()) request.cases = known_cases();
  if (request.grids.empty()) request.grids = {{ranks, 1}, {1, ranks}};
  return request;
}

std::vector<std::string> cells_of(const Case& x, const ag::GridShape& grid, const Outcome& outcome) {
  const auto& times = outcome.times;
  const auto ran = [&](Rival rival) { return !times[rival].seconds.empty(); };
  const auto time = [&](Rival rival) { return ran(rival) ? fmt::format("{:.4g}", times[rival].steady() * 1e3) : "-"; };
  const auto ratio = [&](Rival above, Rival below) {
    return ran(above) && ran(below) ? fmt::format("{:.2f}", times[above].steady() / times[below].steady()) : "-";
  };
  const char* verdict = outcome.is_right ? "right" : "WRONG";
  return {x.name,
          fmt::format("{} {}x{}x{}", x.ops, x.m, x.n, x.k),
          fmt::format("{}x{}", grid.rows, grid.cols),
          time(kLocal),
          time(kScalapack),
          time(kDropIn),
          ran(kDropIn) ? fmt::format("{:.4g}", times[kDropIn].first() * 1e3) : "-",
          ratio(kDropIn, kLocal),
          ratio(kScalapack, kDropIn),
          ran(kScalapack) || ran(kDropIn) ? verdict : "-"};
}

bool run(const Request& request, bool prints) {
  std::optional<Table> table;
  if (prints) {
    table.emplace("pdgemm, in milliseconds a call",
                  std::vector<std::string>{"case  ", "product             ", "grid", "local dgemm", "ScaLAPACK",
                                           "drop-in ", "its first", "over local", "speed-up", "result"});
  }
  bool all_right = true;
  for (const ag::GridShape& shape : request.grids) {
    const BlacsGrid grid(shape);
    for (const Case& x : request.cases) {
      const Outcome outcome = race(x, grid, request.rules);
      if (table) table->row(cells_of(x, shape, outcome));
      all_right &= outcome.is_right;
    }
  }
  return all_right;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int status = 0;
  try {
    status = bench::exit_status(bench::run(bench::read_request(std::span(argv, argc).subspan(1), ranks), rank == 0));
  } catch (const std::exception& error) {
    // The others may be waiting for this rank.
    return bench::exit_status(error);
  }
  MPI_Finalize();
  return status;
}
