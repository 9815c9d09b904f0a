#include "scalapack/race.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <functional>

extern "C" void dgemm_(const char* op_a, const char* op_b, const int* m, const int* n, const int* k,
                       const double* alpha, const double* a, const int* lda, const double* b, const int* ldb,
                       const double* beta, double* c, const int* ldc);

namespace bench {
namespace {

constexpr double kOne = 1;
constexpr double kZero = 0;
constexpr double kLeastTurnSeconds = 5e-3;

/// The plain name leads to the drop-in.
decltype(&pdgemm_) scalapacks_pdgemm() {
  Dl_info library{};
  dladdr(dlsym(RTLD_NEXT, "numroc_"), &library);
  return reinterpret_cast<decltype(&pdgemm_)>(dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), "pdgemm_"));
}

double largest(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

/// One dgemm with a rank's share of the longest side.
std::function<void()> local_share(Case x, int ranks) {
  int& longest = x.m >= std::max(x.n, x.k) ? x.m : x.n >= x.k ? x.n : x.k;
  longest = (longest + ranks - 1) / ranks;
  const auto filled = [](Index rows, Index cols) {
    std::vector<double> entries(rows * cols);
    for (Index i = 0; i < rows * cols; ++i) entries[i] = entry_of(0, i, 0);
    return entries;
  };
  return [x, a = filled(x.m, x.k), b = filled(x.k, x.n), c = filled(x.m, x.n)]() mutable {
    dgemm_(x.ops.data(), &x.ops[1], &x.m, &x.n, &x.k, &kOne, a.data(), x.ops[0] == 'N' ? &x.m : &x.k, b.data(),
           x.ops[1] == 'N' ? &x.k : &x.n, &kZero, c.data(), &x.m);
  };
}

/// Twice the bound for entries up to 1/2, since both sides of a comparison are rounded. NaN is never close.
bool is_close(double x, double y, int k) { return std::abs(x - y) <= 0x1p-54 * k * (k + 2); }

bool has_right_samples(const Case& x, const Dealt& c) {
  constexpr Index kSamples = 64;
  for (Index sample = 0; sample < kSamples && c.rows.count(c.grid.row) > 0 && !c.local.empty(); ++sample) {
    const auto place = static_cast<Index>((entry_of(0, sample, 0) + 0.5) * static_cast<double>(c.local.size()));
    const Index i = c.row_at(place % c.ld);
    const Index j = c.col_at(place / c.ld);
    double sum = 0;
    for (Index l = 0; l < x.k && i >= 0 && j >= 0; ++l) {
      sum += (x.ops[0] == 'N' ? entry_of(0, i, l) : entry_of(0, l, i)) *
             (x.ops[1] == 'N' ? entry_of(1, l, j) : entry_of(1, j, l));
    }
    if (!is_close(c.local[place], sum, x.k)) return false;
  }
  return true;
}

/// A first single call shows how many make a turn long enough to time.
std::array<Times, kRivals> take_turns(const std::array<std::function<void()>, kRivals>& rivals, const Rules& rules) {
  std::array<Times, kRivals> times;
  for (int round = 0; round < rules.rounds; ++round) {
    for (int rival = 0; rival < kRivals; ++rival) {
      std::vector<double>& seconds = times[rival].seconds;
      if (!rules.runs[rival] || (round > 0 && times[rival].total() >= rules.seconds)) continue;
      const double calls = round == 0 ? 1 : std::ceil(kLeastTurnSeconds / seconds.back());
      MPI_Barrier(MPI_COMM_WORLD);
      const double turn = seconds_of([&] {
        for (int call = 0; call < calls; ++call) rivals[rival]();
      });
      seconds.push_back(largest(turn) / calls);
    }
  }
  return times;
}

}  // namespace

Outcome race(const Case& x, const BlacsGrid& grid, const Rules& rules) {
  Dealt a = x.ops[0] == 'N' ? Dealt(grid, x.m, x.k, x.a) : Dealt(grid, x.k, x.m, x.a);
  Dealt b = x.ops[1] == 'N' ? Dealt(grid, x.k, x.n, x.b) : Dealt(grid, x.n, x.k, x.b);
  a.fill(0);
  b.fill(1);

  std::vector<Dealt> results;
  std::array<std::function<void()>, kRivals> rivals;
  if (rules.runs[kLocal]) rivals[kLocal] = local_share(x, grid.shape.ranks());
  for (const Rival rival : {kScalapack, kDropIn}) {
    if (!rules.runs[rival]) continue;
    rivals[rival] = [&, routine = rival == kDropIn ? pdgemm_ : scalapacks_pdgemm(), own = results.size()] {
      Dealt& c = results[own];
      routine(x.ops.data(), &x.ops[1], &x.m, &x.n, &x.k, &kOne, a.local.data(), &a.first, &a.first, a.descriptor.data(),
              b.local.data(), &b.first, &b.first, b.descriptor.data(), &kZero, c.local.data(), &c.first, &c.first,
              c.descriptor.data());
    };
    results.emplace_back(grid, x.m, x.n, x.c);
  }
  const std::array<Times, kRivals> times = take_turns(rivals, rules);

  const bool is_right = std::ranges::all_of(results, [&](const Dealt& c) {
    const auto agree = [&](double ours, double theirs) { return is_close(ours, theirs, x.k); };
    return has_right_samples(x, c) && std::ranges::equal(c.local, results.front().local, agree);
  });
  return {times, largest(is_right ? 0 : 1) == 0};
}

}  // namespace bench
