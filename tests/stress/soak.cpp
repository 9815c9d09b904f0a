// `soak cpu|sim|gpu CALLS [SEED]`: mixed calls from several threads. Each result is checked, and memory must stay flat.
#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <random>

#include "conformance/fft_trial.hpp"
#include "conformance/triangle_cases.hpp"
#include "core/text.hpp"
#include "core/types.hpp"
#include "support/hash.hpp"
#include "support/parallel.hpp"
#include "support/placed_product.hpp"
#include "support/target_name.hpp"
#include "support/testbed.hpp"

namespace anygemm::test {
namespace {

constexpr Index kThreads = 4;
constexpr Index kRounds = 10;

int total_calls = 0;
int seed = 1;

/// What all threads share.
struct Commons {
  Commons() {
    settings = {{},
                {.offload = Offload::automatic},
                {.route = Route::vendor},
                {.route = Route::residue},
                {.route = Route::skinny},
                {.memory = 16 * kKiB},
                {.verify = true}};
    for (const std::string& devices : device_lists()) settings.push_back({.devices = devices});
    for (const Options& options : settings) contexts.push_back(context_with(options));
    for (const FftCase& transform : transforms) plans.emplace_back(contexts.front(), spec_of(transform));
  }

  std::vector<Options> settings;
  std::vector<Context> contexts;
  std::vector<FftCase> transforms{{.lengths = {16}, .batch = 3}, {.type = Type::f32, .lengths = {4, 6}, .batch = 2}};
  std::vector<FftPlan> plans;
  std::atomic<Index> on_gpus = 0;
  std::atomic<Index> by_residues = 0;
};

/// One call. Its key alone decides what it is, so a failure can be repeated.
class Call {
 public:
  Call(Commons& commons, void* stream, std::uint64_t key) : commons_(commons), stream_(stream), random_(key) {}

  void run() {
    static constexpr std::array kKinds{&Call::product,   &Call::product,        &Call::product,  &Call::on_stream,
                                       &Call::in_region, &Call::with_generator, &Call::triangle, &Call::transform,
                                       &Call::addition,  &Call::mistake};
    const Report report = below(200) == 0 ? large_product() : (this->*one_of(kKinds))();
    commons_.on_gpus += report.gpus > 0 ? 1 : 0;
    commons_.by_residues += report.route == Route::residue ? 1 : 0;
  }

 private:
  Index below(Index end) { return static_cast<Index>(random_() % end); }
  template <class Choices>
  Choices::value_type one_of(const Choices& choices) {
    return choices[below(std::ssize(choices))];
  }

  Context context() { return below(20) == 0 ? context_with(one_of(commons_.settings)) : one_of(commons_.contexts); }
  Layout layout() { return {.memory = one_of(kMemories), .row_major = below(2) == 0, .padding = below(3)}; }
  Case any_case(Type type, Index batch = 1) {
    return {.type = type,
            .size = {1 + below(24), 1 + below(24), 1 + below(40), batch},
            .alpha = static_cast<double>(1 + below(2)),
            .beta = static_cast<double>(below(3) - 1),
            .a = layout(),
            .b = layout(),
            .c = layout(),
            .seed = random_()};
  }

  /// Checks the product after `call` has run it.
  static Report checked(const ExactProduct& exact, const std::function<Report(const PlacedProduct&)>& call) {
    const PlacedProduct placed(exact);
    const Report report = call(placed);
    EXPECT_TRUE(placed.is_right());
    return report;
  }

  Report product() {
    const Type type = below(2) == 0 ? Type::f64 : one_of(kInputTypes);
    return checked(ExactProduct(any_case(type, 1 + below(2))),
                   [&](const PlacedProduct& placed) { return placed.run(context()); });
  }

  /// In several blocks, each large enough to wake the copying threads.
  Report large_product() {
    Case spec = in_memory(Memory::pageable, any_case(Type::f64));
    spec.size = {400 + below(50), 400 + below(50), 4, 1};
    return checked(ExactProduct(spec),
                   [](const PlacedProduct& placed) { return placed.run(context_with({.memory = kMiB})); });
  }

  Report on_stream() {
    return checked(ExactProduct(any_case(one_of(kBlasTypes))), [&](const PlacedProduct& placed) {
      if (on_cpu()) return placed.run(context());
      const Report report = placed.run(context_with({.route = one_of(kRoutes)}), {.stream = stream_});
      home_device().open_queue(stream_)->finish();
      return report;
    });
  }

  Report in_region() {
    return checked(ExactProduct(any_case(one_of(kBlasTypes))), [&](const PlacedProduct& placed) {
      const Context holder = context();
      Region region(holder, Clause{Access::in, placed.a()}, Clause{Access::inout, placed.c()});
      const Report report = placed.run(holder);
      region.finish();
      return report;
    });
  }

  Report with_generator() {
    const Case spec = any_case(Type::f64);
    const Values values = integers(spec.type, spec.seed);
    const auto a = generated<double>(spec.size.m, spec.size.k, [&](const Panel<double>& panel) {
      for (Index j = 0; j < panel.cols; ++j) {
        for (Index i = 0; i < panel.rows; ++i) panel(i, j) = values(0, panel.row + i, panel.col + j).real();
      }
    });
    return checked(ExactProduct(spec, values), [&](const PlacedProduct& placed) {
      return gemm(context(), spec.alpha, a.operand(), placed.b(), spec.beta, placed.c());
    });
  }

  Report triangle() {
    const PlacedTriangle placed({.routine = one_of(kRoutines),
                                 .type = one_of(kBlasTypes),
                                 .order = 1 + below(16),
                                 .length = 1 + below(12),
                                 .lower = below(2) == 0,
                                 .a = layout(),
                                 .b = layout(),
                                 .c = layout()});
    const Report report = placed.run(context());
    EXPECT_TRUE(placed.is_right());
    return report;
  }

  Report transform() {
    const Index which = below(std::ssize(commons_.plans));
    FftCase given = commons_.transforms[which];
    given.forward = below(2) == 0;
    given.signal.memory = one_of(kMemories);
    given.spectrum.memory = one_of(kMemories);
    if (below(10) == 0) return expect_fft(commons_.contexts.front(), given);
    const FftTrial trial(given);
    const Report report = trial.run(commons_.plans[which]);
    EXPECT_TRUE(trial.is_right());
    return report;
  }

  Report addition() {
    const Matrix shape{nullptr, one_of(kBlasTypes), 1 + below(24), 1 + below(24)};
    const Values x = integers(shape.type, random_());
    const PlacedMatrix a(shape, layout(), x);
    const PlacedMatrix c(shape, layout(), x);
    add(context(), 3, a.matrix(), -1, c.matrix());
    EXPECT_TRUE(c.has([&](Index member, Index row, Index col) { return 2.0 * x(member, row, col); }));
    return {};
  }

  Report mistake() {
    const ExactProduct exact(any_case(Type::f64));
    const PlacedProduct placed(exact);
    Matrix b = placed.b();
    --b.rows;
    EXPECT_EQ(status_of([&] { gemm(context(), 1, placed.a(), b, 0, placed.c()); }), Status::invalid_argument);
    EXPECT_TRUE(placed.is_untouched());
    return {};
  }

  Commons& commons_;
  void* stream_;
  std::mt19937_64 random_;
};

struct Gauge {
  const char* name;
  Index (*read)();
  Index slack;  ///< What it may gain in the second half of the run, as copying threads and their buffers come on need.
};

Index entries_in(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

[[maybe_unused]] Index heap_kib() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<Index>(heap.uordblks + heap.hblkhd) / kKiB;
}

[[maybe_unused]] Index resident_kib() {
  Index pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize() / kKiB;
}

Index card_kib() { return on_cpu() ? 0 : (home_device().info().memory_bytes - home_device().available_bytes()) / kKiB; }

std::vector<Gauge> gauges() {
  // A real driver loads each kernel when it is first used.
  const Index kernels_kib = on_gpu() ? 256 * kKiB : 0;
  return {
      {"threads", [] { return entries_in("/proc/self/task"); }, 15 + kThreads},
      {"files", [] { return entries_in("/proc/self/fd"); }, kThreads},
      {"card KiB", card_kib, kernels_kib},
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // Sanitizers have a heap of their own.
      {"heap KiB", heap_kib, 256 + kernels_kib},
      {"resident KiB", resident_kib, 128 * kKiB + kernels_kib},
#endif
  };
}

TEST(Soak, MixedCallsAreRightAndLeaveMemoryFlat) {
  Commons commons;
  std::array<void*, kThreads> streams{};  // On a GPU, the default stream.
  if (target() == Target::simulator) {
    for (void*& stream : streams) stream = simulator().create_stream(home_device().info().index);
  }

  constexpr Index kPocketBytes = kMiB;
  const Buffer pocket(Memory::device, kPocketBytes);  // The simulator's, in every other round.

  std::vector<Gauge> all = gauges();
  std::vector<std::vector<Index>> readings(all.size());
  for (Index round = 0; round < kRounds && !HasFailure(); ++round) {
    if (target() == Target::simulator && round % 2 == 0)
      simulator().set_pocket(home_device().info().index, {reinterpret_cast<char*>(pocket.data()), kPocketBytes});
    on_threads(kThreads, [&](Index thread) {
      const Index end = total_calls * (round + 1) / kRounds;
      for (Index call = total_calls * round / kRounds + thread; call < end; call += kThreads) {
        SCOPED_TRACE(fmt::format("call {} of seed {}", call, seed));
        const auto error = error_of([&] { Call(commons, streams[thread], hash(seed, call)).run(); });
        ASSERT_FALSE(error) << error->what();
      }
    });
    if (target() == Target::simulator) simulator().reset(hash(seed, round));
    for (std::size_t i = 0; i < all.size(); ++i) readings[i].push_back(all[i].read());
  }
  if (HasFailure()) return;

  fmt::print("{} calls, {} on GPUs, {} by residues. After each tenth:\n", total_calls, commons.on_gpus.load(),
             commons.by_residues.load());
  for (std::size_t i = 0; i < all.size(); ++i) {
    fmt::print("{:12} {:7}\n", all[i].name, fmt::join(readings[i], " "));
    EXPECT_LE(readings[i].back() - readings[i][kRounds / 2 - 1], all[i].slack) << all[i].name;
  }
  if (on_cpu()) return;
  EXPECT_GE(commons.on_gpus, total_calls / 2);
  EXPECT_GE(commons.by_residues, total_calls / 100);
}

}  // namespace
}  // namespace anygemm::test

int main(int argc, char** argv) {
  using namespace anygemm::test;  // NOLINT(google-build-using-namespace)
  testing::InitGoogleTest(&argc, argv);
  const std::optional<Target> chosen = argc == 3 || argc == 4 ? target_named(argv[1]) : std::nullopt;
  if (chosen) total_calls = anygemm::parse_natural(argv[2]).value_or(0);
  if (argc == 4) seed = anygemm::parse_natural(argv[3]).value_or(0);
  if (chosen && total_calls >= 100 && seed > 0) return run_tests(*chosen);
  fmt::print(stderr, "usage: soak cpu|sim|gpu CALLS [SEED], with 100 calls or more and a seed from 1\n");
  return 2;
}
