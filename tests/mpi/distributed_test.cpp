// All ranks run every test. None may return early, or the others would wait for it.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "core/types.hpp"
#include "failing_nccl.h"
#include "sample.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

bool over_nccl() { return std::string_view(std::getenv("ANYGEMM_TRANSPORT")) == "nccl"; }
/// Ranks that take turns on one card are slow to meet.
int trials(int usual) { return on_gpu() ? usual / 4 : usual; }

struct Problem {
  Type type = Type::f64;
  Extent size;
  Scalar alpha = 2;
  Scalar beta = 0;
  Form a = {};
  Form b = {};
  Form c = {};
};

class Trial {
 public:
  Trial(const Problem& x, const Grid& of_a, const Grid& of_b, const Grid& of_c)
      : x_(x),
        a(of_a, x.type, x.size.m, x.size.k, x.a, a_values_),
        b(of_b, x.type, x.size.k, x.size.n, x.b, b_values_),
        c(of_c, output_of(x.type), x.size.m, x.size.n, x.c, x.beta == 0.0 ? Values() : c_values_) {}
  Trial(const Problem& x, const Grid& grid) : Trial(x, grid, grid, grid) {}

  DistributedReport run(const Context& context) const {
    return gemm(context, x_.alpha, a.view(), b.view(), x_.beta, c.view());
  }

  /// Expects the exact result, and that the bytes reported are those that MPI was given.
  DistributedReport check(const Context& context) const {
    bytes_sent = 0;
    const DistributedReport report = run(context);
    EXPECT_TRUE(c.has([&](Index, Index row, Index col) {
      Scalar sum;
      for (Index l = 0; l < x_.size.k; ++l) sum += a_values_(0, row, l) * b_values_(0, l, col);
      return x_.alpha * sum + x_.beta * c_values_(0, row, col);
    }));
    EXPECT_TRUE(a.has(a_values_));
    const Index reported = summed(report.sharing.exchanged_bytes);
    EXPECT_EQ(summed(bytes_sent), std::string_view(report.sharing.transport) == "NCCL" ? 0 : reported);
    return report;
  }

  [[nodiscard]] testing::AssertionResult is_untouched() const { return c.has(c_values_); }

 private:
  Problem x_;
  Values a_values_ = integers(x_.type, 1, 9);
  Values b_values_ = integers(x_.type, 2, 9);
  Values c_values_ = integers(x_.type, 3, 9);

 public:
  Sample a;
  Sample b;
  Sample c;
};

Problem in_blocks(const Extent& size, Index block) {
  const Form form{{block}, {block}};
  return {.size = size, .beta = 3, .a = form, .b = form, .c = form};
}

Grid column_grid() { return {MPI_COMM_WORLD, {rank_count(), 1}}; }

TEST(Distributed, ProductsOfRandomLayoutsAreExact) {
  const std::vector<Grid> grids = all_grids();
  std::set<std::string> schemes;
  std::set<std::string> transports;
  for (int seed = 0; seed < trials(240); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const auto side = [&] { return dice.below(30) == 0 ? 0 : 1 + dice.below(dice.below(4) == 0 ? 70 : 12); };
    const Grid& of_c = grids[over_nccl() ? grids.size() / 2 : dice.below(std::ssize(grids))];
    const auto any_grid = [&] { return dice.below(4) == 0 ? grids[dice.below(std::ssize(grids))] : of_c; };
    const Grid of_a = any_grid();
    const Grid of_b = any_grid();
    const auto memory = seed % 2 == 0 ? std::optional(Memory::device) : std::nullopt;
    Problem x{kInputTypes[dice.below(7)],
              {side(), side(), side(), 1},
              dice.below(20) == 0 ? 0.0 : 2.0,
              dice.below(3) * 1.0,
              random_form(dice, of_a.shape(), memory),
              random_form(dice, of_b.shape(), memory),
              random_form(dice, of_c.shape(), memory)};
    if (is_complex(x.type)) x.alpha *= Scalar{1, -2};
    const Index budget = dice.below(2) == 0 ? kMiB : 12 * kKiB;
    const DistributedReport report = Trial(x, of_a, of_b, of_c).check(context_with({.memory = budget}));
    EXPECT_LE(report.sharing.buffer_bytes, budget / 2);
    schemes.insert(report.sharing.scheme);
    transports.insert(report.sharing.transport);
  }
  if (rank_count() == 1) return;
  EXPECT_THAT(schemes, testing::IsSupersetOf({"A stays put", "B stays put", "C stays put"}));
  EXPECT_TRUE(transports.contains(over_nccl() ? "NCCL" : "MPI"));
}

TEST(Distributed, SumsAndCopiesOfRandomLayoutsAreExact) {
  const std::vector<Grid> grids = all_grids();
  for (int seed = 0; seed < trials(120); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Grid& of_a = grids[dice.below(std::ssize(grids))];
    const Grid& of_c = grids[over_nccl() ? 0 : dice.below(std::ssize(grids))];
    const auto memory = seed % 4 < 2 ? std::optional(Memory::device) : std::nullopt;
    const bool copies = seed % 2 == 0;
    const Type type = copies ? kInputTypes[dice.below(7)] : output_of(kInputTypes[dice.below(7)]);
    const Index rows = dice.below(50);
    const Index cols = dice.below(50);
    const Values x = integers(type, 1);
    const Values y = integers(type, 2);
    const Sample a(of_a, type, rows, cols, random_form(dice, of_a.shape(), memory), x);
    const Sample c(of_c, type, rows, cols, random_form(dice, of_c.shape(), memory), y);
    const Context context = context_with({.memory = dice.below(2) == 0 ? kMiB : 4 * kKiB});
    copies ? copy(context, a.view(), c.view()) : add(context, 2, a.view(), -3, c.view());
    EXPECT_TRUE(c.has(copies ? x : [&](Index, Index i, Index j) { return 2.0 * x(0, i, j) - 3.0 * y(0, i, j); }));
  }
}

TEST(Distributed, ScatterAndGatherTakeAnyRootAndForm) {
  const Grid grid = all_grids().back();
  for (int form = 0; form < 4; ++form) {
    const int root = form % rank_count();
    const Values values = integers(Type::c128, form);
    const Matrix shape{.type = Type::c128, .rows = 9, .cols = 14};
    const PlacedMatrix from(shape, in_form(form, {.memory = kMemories[form], .padding = 1}), values);
    const PlacedMatrix to(shape, in_form(3 - form, {.memory = Memory::pageable}), {});
    const Sample dealt(grid, Type::c128, 9, 14, {{2}, {3}}, {});
    scatter(context_with(), my_rank() == root ? from.matrix() : Matrix{}, root, dealt.view());
    EXPECT_TRUE(dealt.has(values));
    gather(context_with(), dealt.view(), to.matrix(), root);
    EXPECT_TRUE(to.has(my_rank() == root ? values : Values()));
  }
}

TEST(Distributed, LongOperandsStayPut) {
  const Grid grid = column_grid();
  const Context context = context_with();
  Problem overlap = in_blocks({6, 5, 3000, 1}, 8);
  overlap.a.transposed = true;
  EXPECT_LE(Trial(overlap, grid).check(context).sharing.exchanged_bytes, 6 * 5 * 8);
  EXPECT_LE(Trial(in_blocks({3000, 5, 6, 1}, 8), grid).check(context).sharing.exchanged_bytes, 6 * 5 * 8);
}

TEST(Distributed, LargePiecesArriveWhole) {
  if (rank_count() != 2) return;
  // As if each rank had a node, and so all threads, to itself. The pieces take several messages.
  setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "1", 1);
  const Context context = context_with();
  const Values values = [](Index, Index row, Index col) { return static_cast<double>(row + 2048 * col); };
  const Memory memory = my_rank() == 0 ? Memory::pageable : Memory::device;
  const Sample a(column_grid(), Type::c128, 2100, 2001, {.by_row = {1}, .memory = memory}, values);
  const Sample c(all_grids().front(), Type::c128, 2100, 2001, {.by_col = {3}, .memory = memory}, {});
  EXPECT_GT(copy(context, a.view(), c.view()).exchanged_bytes, 16 * kMiB);
  EXPECT_TRUE(c.has(values));
  setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "2", 1);
}

TEST(Distributed, AAndBMayBeOneArray) {
  const Values x = integers(Type::f64, 1, 9);
  for (const Grid& grid : all_grids()) {
    const Form form{{8}, {8}};
    const Sample both(grid, Type::f64, 64, 96, form, x);
    const Sample c(grid, Type::f64, 64, 96, form, {});
    gemm(context_with(), 1, both.view().block(0, 0, 64, 64), both.view(), 0, c.view());
    EXPECT_TRUE(c.has([&](Index, Index row, Index col) {
      Scalar sum;
      for (Index l = 0; l < 64; ++l) sum += x(0, row, l) * x(0, l, col);
      return sum;
    }));
  }
}

TEST(Distributed, RanksMustAgreeOnTheScalars) {
  const Trial trial(in_blocks({8, 8, 8, 1}, 2), column_grid());
  const double sign = my_rank() == 1 ? -1 : 1;
  const auto status =
      status_of([&] { gemm(context_with(), sign, trial.a.view(), trial.b.view(), 2 * sign, trial.c.view()); });
  EXPECT_EQ(status == Status::invalid_argument, rank_count() > 1);
}

TEST(Distributed, RanksMayOwnNothing) { Trial(in_blocks({30, 30, 13, 1}, 16), column_grid()).check(context_with()); }

TEST(Distributed, ThePlanIsKnownBeforehandWithoutData) {
  const Grid grid = column_grid();
  const Context context = context_with({.memory = 16 * kKiB});
  const auto like = [&](Index rows, Index cols) { return grid.block_cyclic(rows, cols, 3, 3).at<double>(nullptr); };
  const Sharing planned = plan_gemm(context, like(40, 50), like(50, 30), like(40, 30));
  const Sharing done = Trial(in_blocks({40, 30, 50, 1}, 3), grid).check(context).sharing;
  EXPECT_EQ(std::tie(planned.steps, planned.buffer_bytes, planned.exchanged_bytes),
            std::tie(done.steps, done.buffer_bytes, done.exchanged_bytes));
  EXPECT_EQ(done.steps > 1, rank_count() > 1);
}

TEST(Distributed, RegionsHoldLocalParts) {
  Problem x = in_blocks({20, 30, 25, 1}, 1);
  x.a.memory = x.b.memory = x.c.memory = Memory::pageable;
  const Trial trial(x, column_grid());
  const Context context = context_with();
  Region region(context, {{Access::in, trial.b.view().local}, {Access::in, trial.c.view().local}});
  fill(context, 0, trial.b.view().local);
  trial.run(context);
  update_host(trial.c.view().local);
  EXPECT_TRUE(trial.c.has([](Index, Index i, Index j) { return 3.0 * integers(Type::f64, 3, 9)(0, i, j); }));
}

TEST(AcceleratorDistributed, LocalProductsTakeTheResidueRoute) {
  const DistributedReport report =
      Trial(in_blocks({48, 40, 90, 1}, 1), column_grid()).check(context_with({.route = Route::residue}));
  EXPECT_EQ(std::tie(report.route, report.gpus), std::tuple(Route::residue, 1));
}

TEST(Distributed, ABadArgumentOnOneRankIsAnErrorOnAll) {
  const Grid grid = column_grid();
  const Trial trial(in_blocks({24, 24, 24, 1}, 2), grid);
  const auto expect_refused = [&](const std::string& cause, const std::function<void(AnyDistributed&)>& spoil) {
    AnyDistributed a = trial.a.view();
    if (my_rank() == rank_count() - 1) spoil(a);
    const auto error = error_of([&] { gemm(context_with(), 1, a, trial.b.view(), 3, trial.c.view()); });
    EXPECT_THAT(error ? error->what() : "", testing::HasSubstr(cause));
    EXPECT_TRUE(error && error->status() == Status::invalid_argument);
    EXPECT_TRUE(trial.is_untouched());
  };
  expect_refused("leading dimension", [](AnyDistributed& a) { a.local.ld = 1; });
  expect_refused("null pointer", [](AnyDistributed& a) { a.local.data = nullptr; });
  expect_refused("float32", [](AnyDistributed& a) { a.local.type = Type::f32; });
  expect_refused("overlaps", [&](AnyDistributed& a) { a = trial.c.view(); });
  expect_refused("not inside", [](AnyDistributed& a) { a = a.block(1, 0, 24, 24); });
  expect_refused("23 columns", [](AnyDistributed& a) { a = a.block(0, 0, 24, 23); });
  expect_refused("source",
                 [&](AnyDistributed& a) { a = grid.layout(24, 24, {2, 9}, {2}).at(a.local.data, Type::f64, 24); });
  if (rank_count() > 1) expect_refused("ranks differ", [](AnyDistributed& a) { a = a.t(); });
}

TEST(Distributed, ABadGridIsAnErrorOnAll) {
  EXPECT_EQ(status_of([] { Grid(MPI_COMM_WORLD, {rank_count(), my_rank() == 0 ? 2 : 1}); }), Status::invalid_argument);
  EXPECT_EQ(status_of([] { Grid(MPI_COMM_NULL, {}); }), Status::invalid_argument);
}

TEST(Distributed, TooSmallABudgetOnOneRankIsAnErrorOnAll) {
  if (rank_count() == 1) return;
  const Trial trial(in_blocks({24, 24, 24, 1}, 2), column_grid());
  EXPECT_EQ(status_of([&] { trial.run(context_with({.memory = my_rank() == 1 ? 100 : kMiB})); }),
            Status::out_of_memory);
  EXPECT_TRUE(trial.is_untouched());
}

TEST(Distributed, GridsGiveTheirCommunicatorsBack) {
  const auto next_handle = [] {
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    const MPI_Fint handle = MPI_Comm_c2f(copy);
    MPI_Comm_free(&copy);
    return handle;
  };
  const MPI_Fint before = next_handle();
  for (int i = 0; i < 20; ++i) column_grid();
  EXPECT_EQ(next_handle(), before);
}

TEST(SimulatorDistributed, AnyFailureOnOneRankIsAnErrorOnAll) {
  const Context context = context_with({.memory = 16 * kKiB});
  Problem x = in_blocks({9, 8, 150, 1}, 2);
  x.a.transposed = true;
  x.b.by_row.block = 3;
  for (const auto operation :
       {sim::Operation::allocate, sim::Operation::acquire, sim::Operation::copy, sim::Operation::launch}) {
    for (Index nth = 1; nth < 200; nth += 1 + nth / 4) {
      const Trial trial(x, column_grid());
      simulator().sabotage(operation, my_rank() == rank_count() - 1 ? nth : 0);
      const std::optional<Status> status = status_of([&] { trial.run(context); });
      simulator().sabotage(operation, 0);
      const Index code = status ? static_cast<Index>(*status) : 0;
      EXPECT_EQ(summed(code), code * rank_count());
      EXPECT_TRUE(!status || *status == Status::device_failure || trial.is_untouched());
      if (!status) break;
    }
  }
  Trial(x, column_grid()).check(context);
}

TEST(SimulatorDistributed, AFailureOfNcclEndsItsGroupAndItsCommunicator) {
  if (rank_count() == 1) return;
  auto& nccl = *static_cast<FailingNccl*>(dlsym(dlopen(FAILING_NCCL, RTLD_NOW), "failing_nccl"));
  for (const bool at_once : {true, false}) {
    nccl.fails_at_once = at_once;
    const Trial trial(in_blocks({24, 24, 24, 1}, 2), Grid(MPI_COMM_WORLD, {rank_count(), 1}, Transport::nccl));
    for (const char* cause : {"the network is down", "has failed on this grid before"}) {
      const auto error = error_of([&] { trial.run(context_with()); });
      EXPECT_THAT(error ? error->what() : "", testing::HasSubstr(cause));
      EXPECT_EQ(nccl.open_groups, 0);
      EXPECT_EQ(nccl.communicators, 0);
    }
  }
}

}  // namespace
}  // namespace anygemm::test
