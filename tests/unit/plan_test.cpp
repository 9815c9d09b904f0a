// Plans are data: what must hold for every one of them, and what the cost model picks on known cards.
#include "plan/plan.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "checks.hpp"
#include "core/types.hpp"
#include "plan/decision.hpp"
#include "plan/describe.hpp"
#include "plan/offload.hpp"
#include "plan/timeline.hpp"

namespace anygemm::plan {
namespace {

constexpr Index kKiB = 1024;
constexpr Index kGiB = kKiB * kKiB * kKiB;
constexpr Index kAmple = kGiB * kKiB * kKiB;
constexpr std::array kSides = {&Extent::m, &Extent::n, &Extent::k, &Extent::batch};
constexpr std::array kTypes = {Type::f32, Type::f64, Type::c64, Type::c128, Type::f16, Type::bf16, Type::i8};

Rates card(const char* name) { return rates_of(*known_card(name)); }
Candidate cpu() { return {{}, rates_of({.backend = "cpu", .processors = 16}), kGiB}; }

bool flip() { return pick(0, 1) == 1; }

/// From 1 to 2^`bits`, with every magnitude as likely.
Index any_size(Index bits) { return pick(1, Index{1} << pick(0, bits)); }

/// A product whose addresses serve only for their alignment.
struct Job {
  Product product;
  Places places = {};
};

Job job_of(Type type, const Extent& size, Memory memory) {
  const auto dense = [&](Type of, Index rows, Index cols) {
    alignas(256) static char aligned;
    return Matrix{&aligned, of, rows, cols, rows, false, false, size.batch, size.batch == 1 ? 0 : rows * cols};
  };
  return {{1, dense(type, size.m, size.k), dense(type, size.k, size.n), 0, dense(output_of(type), size.m, size.n)},
          {{memory}, {memory}, {memory}}};
}

Job any_job(const Extent& size) {
  static const auto unused = [](const AnyPanel&) {};
  static const std::array<Generator, 3> generators = {
      Generator{.on_host = unused}, Generator{.on_host = unused, .concurrent = true}, Generator{unused, unused}};
  Job job = job_of(kTypes[pick(0, kTypes.size() - 1)], size, Memory::pageable);
  auto& [product, places] = job;
  product.beta = static_cast<double>(pick(0, 2));
  for (Location* place : {&places.a, &places.b, &places.c}) *place = {static_cast<Memory>(pick(0, 3)), flip() ? 1 : 0};
  for (const auto& [x, generator, place] :
       {std::tie(product.a, product.a_generator, places.a), std::tie(product.b, product.b_generator, places.b)}) {
    x.row_major = flip();
    x.ld = x.row_major ? x.cols : x.rows;
    x.conjugated = is_complex(x.type) && flip();
    if (pick(0, 3) == 0) {
      generator = &generators[pick(0, 2)];
      x.data = nullptr;
      place = {};
    }
    if (generator != nullptr || pick(0, 3) == 0) x.batch = 1, x.batch_stride = 0;
  }
  return job;
}

Rates any_card() {
  const std::vector<std::string> names = known_cards();
  return card(names[pick(0, std::ssize(names) - 1)].c_str());
}

Policy any_policy(Index budget) {
  return {budget, static_cast<Route>(pick(0, 3)), static_cast<Int8Kernel>(pick(0, 4)), flip()};
}

Plan plan_for(const Job& job, const Rates& rates, const Policy& policy) {
  return make_plan(classify(job.product, job.places, {false, 0}), rates, policy);
}

/// A size, and a budget under which its steps are few enough to walk through.
std::pair<Extent, Index> any_walkable() {
  const Index bits = pick(6, 14);
  const Extent size{any_size(bits), any_size(bits), pick(0, 19) == 0 ? 0 : any_size(bits), flip() ? 1 : any_size(3)};
  return {size, (Index{1} << 2 * bits) * pick(1, 4) << pick(0, 5)};
}

Plan any_walkable_plan() {
  const auto [size, budget] = any_walkable();
  const Plan plan = plan_for(any_job(size), any_card(), any_policy(budget));
  RC_LOG() << to_string(plan);
  return plan;
}

/// Some sides pass 2^31, while no operand passes 2^50 bytes.
Plan any_huge_plan() {
  Extent size{any_size(5), any_size(5), any_size(5), any_size(3)};
  size.*kSides[pick(0, 3)] = pick(Index{1} << 31, Index{1} << 35);
  if (flip()) size = {any_size(22), any_size(22), any_size(22), 1};
  const Plan plan = plan_for(any_job(size), any_card(), any_policy(4 * kKiB << pick(0, 25)));
  RC_LOG() << to_string(plan);
  return plan;
}

Index volume(const Extent& size) { return size.m * size.n * std::max<Index>(size.k, 1) * size.batch; }

/// A block of the schedule's grid, so that two with different origins are disjoint.
void check_on_grid(const Schedule& schedule, const Block& block) {
  for (const auto side : kSides) {
    const Index left = schedule.whole.*side - block.origin.*side;
    RC_ASSERT((block.size.*side) == std::min(left, schedule.block.*side));
    RC_ASSERT(((block.origin.*side) == 0 || (left > 0 && block.origin.*side % schedule.block.*side == 0)));
    RC_ASSERT((block.origin.*side) >= 0);
  }
}

using Key = std::array<Index, 4>;

/// One operand's view of a plan.
struct Role {
  Feed feed;
  Flow flow;
  Buffers buffers;
  Index Extent::* rows;
  Index Extent::* cols;
  Type type;

  [[nodiscard]] Key key(const Extent& origin) const {
    return {origin.*rows, origin.*cols, feed.shared ? 0 : origin.batch};
  }
  [[nodiscard]] Index bytes(const Extent& size) const {
    return size.*rows * size.*cols * (feed.shared ? 1 : size.batch) * size_of(type);
  }
};

std::array<Role, 3> roles_of(const Plan& plan) {
  const Problem& problem = plan.problem;
  return {Role{problem.a, plan.schedule.a, plan.workspace.a, &Extent::m, &Extent::k, problem.input},
          Role{problem.b, plan.schedule.b, plan.workspace.b, &Extent::k, &Extent::n, problem.input},
          Role{problem.c, plan.schedule.c, plan.workspace.c, &Extent::m, &Extent::n, output_of(problem.input)}};
}

/// How often each byte of a role's loads crosses the bus.
Index crossings(const Plan& plan, const Role& role) {
  if (!role.feed.staged() || role.feed.source == Source::device_callback) return 0;
  const bool is_c = role.rows == &Extent::m && role.cols == &Extent::n;
  return is_c && plan.problem.reads_c ? 2 : 1;
}

void check_cover(const Plan& plan) {
  const Schedule& schedule = plan.schedule;
  RC_ASSERT(schedule.whole == plan.problem.size);
  std::map<Key, Index> depth_done;
  Index covered = 0;
  for (Index step = 0; step < schedule.steps(); ++step) {
    const Block block = schedule.at(step);
    check_on_grid(schedule, block);
    // Only the block at k = 0 applies beta, so it must come first, and once.
    const auto [tile, is_new] = depth_done.try_emplace({block.origin.m, block.origin.n, block.origin.batch}, 0);
    RC_ASSERT(is_new == (block.origin.k == 0));
    RC_ASSERT(tile->second == block.origin.k);
    tile->second += block.size.k;
    covered += volume(block.size);
  }
  RC_ASSERT(covered == volume(schedule.whole));
}

/// Plays the slots of one operand, and returns the bytes loaded.
Index check_flow(const Schedule& schedule, const Role& role) {
  const Flow& flow = role.flow;
  RC_ASSERT(flow.slots >= std::min(flow.group, flow.loads));
  std::map<Index, std::pair<Index, Key>> slots;
  Index loads = 0;
  Index bytes = 0;
  for (Index step = 0; step < schedule.steps(); ++step) {
    const Block block = schedule.at(step);
    const Index load = flow.load_at(step);
    RC_ASSERT(flow.first_use(load) <= step && step <= flow.last_use(load) && flow.last_use(load) < schedule.steps());
    const std::pair content{load, role.key(block.origin)};
    if (step == flow.first_use(load)) {
      RC_ASSERT(load == loads++);
      RC_ASSERT(load < flow.slots || flow.last_use(load - flow.slots) < step);
      RC_ASSERT(role.bytes(block.size) <= role.buffers.slot_bytes);
      slots[load % flow.slots] = content;
      bytes += role.bytes(block.size);
    }
    RC_ASSERT(slots.at(load % flow.slots) == content);
  }
  RC_ASSERT(loads == flow.loads);
  return bytes;
}

void check_workspace(const Plan& plan, Index budget) {
  const Workspace& workspace = plan.workspace;
  std::vector<std::pair<Index, Index>> ranges = {{workspace.residue, workspace.bytes - workspace.residue}};
  for (const Role& role : roles_of(plan)) {
    if (role.feed.staged()) {
      RC_ASSERT(role.buffers.slot_bytes >= role.bytes(plan.schedule.block));
      RC_ASSERT(role.buffers.slot_bytes % 16 == 0);
      ranges.emplace_back(role.buffers.first_slot, role.flow.slots * role.buffers.slot_bytes);
    }
    Extent padded = plan.schedule.block;
    if (plan.problem.input == Type::i8) padded.k = round_up(padded.k, kInt8Alignment);
    if (plan.packs(role.feed)) ranges.emplace_back(role.buffers.packed, role.bytes(padded));
  }
  std::ranges::sort(ranges);
  Index end = 0;
  for (const auto& [first, bytes] : ranges) {
    if (bytes == 0) continue;
    RC_ASSERT(first >= end && first % 16 == 0 && bytes > 0);
    end = first + bytes;
  }
  RC_ASSERT(end <= workspace.bytes && workspace.bytes <= budget);
  RC_ASSERT(plan.route != Route::residue || workspace.bytes > workspace.residue);
  RC_ASSERT(workspace.bytes - workspace.residue >= plan.tiling.partial_bytes(plan.problem.input, plan.schedule.block));
}

RC_GTEST_PROP(Plan, CoversEachTermOnceAndAppliesBetaFirst, ()) { check_cover(any_walkable_plan()); }

RC_GTEST_PROP(Plan, KeepsEachBlockInItsSlotUntilItsLastUse, ()) {
  const Plan plan = any_walkable_plan();
  Index bytes = 0;
  for (const Role& role : roles_of(plan)) {
    if (role.feed.staged()) bytes += crossings(plan, role) * check_flow(plan.schedule, role);
  }
  RC_ASSERT(staged_bytes(plan) == bytes);
}

RC_GTEST_PROP(Plan, HasDisjointBuffersWithinTheBudget, ()) {
  const Index budget = any_size(34) + 4 * kKiB;
  const Job job = any_job({any_size(17), any_size(17), any_size(17), flip() ? 1 : any_size(8)});
  const Plan plan = plan_for(job, any_card(), any_policy(budget));
  RC_LOG() << to_string(plan);
  check_workspace(plan, budget);
}

RC_GTEST_PROP(Plan, TakesSizesPastThirtyTwoBits, ()) {
  const Plan plan = any_huge_plan();
  const Schedule& schedule = plan.schedule;
  check_workspace(plan, kAmple);
  RC_ASSERT(plan.seconds() > 0);
  const Block last = schedule.at(schedule.steps() - 1);
  for (const auto side : kSides) {
    RC_ASSERT((schedule.block.*side) < Index{1} << 31);
    RC_ASSERT((last.origin.*side) + last.size.*side == schedule.whole.*side);
  }
  const Index step = pick(0, schedule.steps() - 1);
  check_on_grid(schedule, schedule.at(step));
  for (const Role& role : roles_of(plan)) {
    if (!role.feed.staged()) continue;
    const Index load = role.flow.load_at(step);
    RC_ASSERT(load < role.flow.loads);
    RC_ASSERT(role.key(schedule.at(role.flow.first_use(load)).origin) == role.key(schedule.at(step).origin));
  }
}

RC_GTEST_PROP(Plan, NeverHoldsAGeneratedOperandWhole, ()) {
  const Job job = any_job({8 + any_size(16), 8 + any_size(16), 8 + any_size(15), flip() ? 1 : any_size(3)});
  const Plan plan = plan_for(job, any_card(), any_policy(kAmple));
  RC_LOG() << to_string(plan);
  for (const Role& role : roles_of(plan)) {
    if (!role.feed.generated()) continue;
    RC_ASSERT(role.flow.slots * role.bytes(plan.schedule.block) < role.bytes(plan.problem.size));
  }
}

RC_GTEST_PROP(Plan, MovesEachByteOnceWithAnAmpleBudget, ()) {
  const Job job = any_job({any_size(16), any_size(16), any_size(16), flip() ? 1 : any_size(4)});
  RC_PRE((job.product.a_generator == nullptr && job.product.b_generator == nullptr));
  const Plan plan = plan_for(job, any_card(), any_policy(kAmple));
  RC_LOG() << to_string(plan);
  Index bytes = 0;
  for (const Role& role : roles_of(plan)) bytes += crossings(plan, role) * role.bytes(plan.problem.size);
  RC_ASSERT(staged_bytes(plan) == bytes);
}

RC_GTEST_PROP(Plan, CutsBytesAlongKOnlyWhereTheyStayAligned, ()) {
  Job job = job_of(Type::i8, {any_size(12), any_size(12), kInt8Alignment * any_size(16), 1}, Memory::device);
  job.product.a.row_major = true;
  job.product.a.ld = job.product.a.cols;
  for (Location* place : {&job.places.a, &job.places.b, &job.places.c}) place->memory = static_cast<Memory>(pick(0, 3));
  const Plan plan = plan_for(job, any_card(), any_policy(4 * kKiB + any_size(26)));
  RC_ASSERT(plan.schedule.block.k % kInt8Alignment == 0);
}

TEST(Plan, ABudgetTooSmallToStageIsAnError) {
  const Extent size{100, 100, 100, 1};
  EXPECT_TRUE(fails_with(Status::out_of_memory, "too small",
                         [&] { plan_for(job_of(Type::f64, size, Memory::pageable), card("H100"), {.budget = 100}); }));
  EXPECT_EQ(plan_for(job_of(Type::f64, size, Memory::device), card("H100"), {.budget = 0}).workspace.bytes, 0);
}

RC_GTEST_PROP(Decision, SharesAreSlabsThatCoverCOnce, ()) {
  const auto [size, budget] = any_walkable();
  const Job job = any_job(size);
  std::vector<Candidate> gpus(pick(1, 4));
  for (int i = 0; i < std::ssize(gpus); ++i) gpus[i] = {{false, flip() ? i : -1}, any_card(), budget * pick(1, 3)};
  const auto offload = flip() ? Offload::always : Offload::automatic;
  const Decision decision = decide(job.product, job.places, cpu(), gpus, offload, any_policy(0));
  RC_LOG() << to_string(decision);

  Index covered = 0;
  for (const Share& share : decision.shares) {
    const Extent& part = share.plan.problem.size;
    RC_ASSERT(share.gpu >= 0 || (offload == Offload::automatic && decision.shares.size() == 1));
    RC_ASSERT(share.origin.k == 0 && part.k == size.k && volume(part) > 0);
    for (const auto side : kSides)
      RC_ASSERT((share.origin.*side) >= 0 && share.origin.*side + part.*side <= size.*side);
    for (const Share& other : std::span(decision.shares.data(), &share)) {
      RC_ASSERT(other.gpu != share.gpu);
      RC_ASSERT(std::ranges::any_of(kSides, [&](auto side) {
        return part.*side > 0 && other.origin.*side + other.plan.problem.size.*side <= share.origin.*side;
      }));
    }
    check_cover(share.plan);
    check_workspace(share.plan, share.gpu < 0 ? cpu().budget : gpus[share.gpu].budget);
    covered += volume(part);
  }
  RC_ASSERT(covered == volume(size));
  if (offload == Offload::always && std::max({size.m, size.n, size.batch}) >= std::ssize(gpus)) {
    RC_ASSERT(decision.shares.size() == gpus.size());
  }
}

Decision by_default(const char* name, Type type, Index side, Memory memory, int cards = 1) {
  const Job job = job_of(type, {side, side, side, 1}, memory);
  std::vector<Candidate> gpus(cards);
  for (int i = 0; i < cards; ++i) gpus[i] = {{false, i}, card(name), 20 * kGiB};
  return decide(job.product, job.places, cpu(), gpus, Offload::automatic, {});
}

TEST(Decision, TakesResiduesWhereTheyGain) {
  const auto route = [](const char* name, Type type, Index side, Memory memory = Memory::device) {
    return by_default(name, type, side, memory).shares.at(0).plan.route;
  };
  for (const char* name : {"H100", "H200"}) {
    EXPECT_EQ(route(name, Type::f64, 8192), Route::residue) << name;
    EXPECT_EQ(route(name, Type::f32, 8192), Route::residue) << name;
    EXPECT_EQ(route(name, Type::c128, 2048), Route::residue) << name;
    EXPECT_EQ(route(name, Type::f64, 16384, Memory::pageable), Route::residue) << name;
    EXPECT_EQ(route(name, Type::f64, 512), Route::vendor) << name;
  }
  for (const std::string& name : known_cards()) {
    EXPECT_EQ(route(name.c_str(), Type::f16, 8192), Route::vendor) << name;
    EXPECT_NE(route(name.c_str(), Type::f64, 16), Route::residue) << name;
  }
}

TEST(Decision, TakesTheSkinnyRouteWhereTheVendorIsFarFromTheMemorysLimit) {
  const auto route = [](const char* name, const Extent& size) {
    return make_plan({.size = size}, card(name), {kGiB}).route;
  };
  for (const char* name : {"H100", "H200"}) {
    for (const Extent& size : {Extent{8, 32, 3375, 1}, Extent{4, 4, 1 << 24, 1}, Extent{33, 33, 1 << 22, 1},
                               Extent{1 << 24, 4, 4, 1}, Extent{4, 1 << 24, 4, 1}, Extent{1 << 22, 33, 33, 1}}) {
      EXPECT_EQ(route(name, size), Route::skinny) << name << ' ' << size.m;
    }
    EXPECT_EQ(route(name, {32, 2400, 93536, 1}), Route::vendor) << name;
    EXPECT_EQ(route(name, {49, 13, 785233, 1}), Route::vendor) << name;  // Our tiles would read B twice.
    EXPECT_EQ(route(name, {16, 2450655, 88, 1}), Route::vendor) << name;
    EXPECT_EQ(route(name, {4, 1, 84, 1}), Route::vendor) << name;  // Its sums would be less accurate.
    EXPECT_EQ(route(name, {1 << 22, 1, 16, 1}), Route::vendor) << name;
  }
}

TEST(Plan, HoldsRowsOnlyForAShortKAndDenseColumns) {
  const auto holds = [](const Extent& size, bool row_major = false) {
    const Plan plan = make_plan({.size = size, .a = {.row_major = row_major}}, card("H200"), {kGiB, Route::skinny});
    return plan.tiling.warp_tile().holds_rows;
  };
  EXPECT_TRUE(holds({1 << 22, 33, 33, 1}));
  EXPECT_TRUE(holds({1 << 20, 50, 36, 1}));
  EXPECT_FALSE(holds({1 << 20, 50, 37, 1}));
  EXPECT_FALSE(holds({1 << 22, 33, 33, 1}, true));
  EXPECT_FALSE(holds({33, 1 << 22, 33, 1}));
}

TEST(Decision, GivesAmdCardsLargeProductsButNoResidues) {
  for (const char* name : {"MI250X", "MI300A", "MI300X"}) {
    const Decision decision = by_default(name, Type::f64, 8192, Memory::pageable);
    EXPECT_EQ(decision.shares.at(0).gpu, 0) << name;
    EXPECT_EQ(decision.shares.at(0).plan.reason, Reason::no_int8_units) << name;
  }
  EXPECT_NEAR(card("MI300X").fp64, 0.6 * 163.4e12, 0.1e12);
}

TEST(Decision, LeavesOnlySmallHostProductsOnTheCpu) {
  for (const Index side : {1, 16, 64}) {
    EXPECT_EQ(by_default("H100", Type::f64, side, Memory::pageable).shares.at(0).gpu, -1) << side;
    EXPECT_EQ(by_default("H100", Type::f64, side, Memory::device).shares.at(0).gpu, 0) << side;
  }
  EXPECT_EQ(by_default("H100", Type::i8, 640, Memory::pageable).shares.at(0).gpu, 0);
  EXPECT_EQ(by_default("H100", Type::f64, 384, Memory::pinned).shares.at(0).gpu, 0);
  // Only pageable operands need threads, which may find the cores taken.
  EXPECT_EQ(by_default("H100", Type::f64, 768, Memory::pageable).shares.at(0).gpu, -1);
  EXPECT_EQ(by_default("H100", Type::f64, 768, Memory::pinned).shares.at(0).gpu, 0);
  for (const Index side : {2048, 16384}) {
    EXPECT_EQ(by_default("H100", Type::f64, side, Memory::pageable).shares.at(0).gpu, 0) << side;
  }
}

Share for_host_operands(Type type, const Extent& size, Memory memory) {
  const Job job = job_of(type, size, memory);
  const std::array gpus = {Candidate{{false, 0}, card("H200"), 20 * kGiB}};
  return decide(job.product, job.places, cpu(), gpus, Offload::automatic, {}).shares.at(0);
}

TEST(Decision, OffloadsShapesThatTheBlasRunsOnFewThreads) {
  EXPECT_EQ(for_host_operands(Type::c128, {18, 8, 40000, 1}, Memory::pageable).gpu, 0);
  EXPECT_EQ(for_host_operands(Type::c128, {2, 5, 16000, 1}, Memory::pinned).gpu, 0);
  EXPECT_EQ(for_host_operands(Type::c128, {2, 5, 16000, 1}, Memory::pageable).gpu, 0);
  EXPECT_EQ(for_host_operands(Type::f64, {8, 8, 1 << 18, 1}, Memory::pageable).gpu, 0);
  EXPECT_EQ(for_host_operands(Type::i8, {50816, 2, 276, 1}, Memory::pageable).gpu, 0);
  EXPECT_EQ(for_host_operands(Type::f16, {4, 16, 736, 1}, Memory::pageable).gpu, -1);
  EXPECT_EQ(for_host_operands(Type::f64, {1 << 18, 8, 8, 1}, Memory::pageable).gpu, -1);
}

TEST(Decision, KeepsPinnedOperandsInOneBlockUntilOverlapPays) {
  EXPECT_EQ(for_host_operands(Type::f64, {5504, 477, 929, 1}, Memory::pinned).plan.schedule.steps(), 1);
  EXPECT_GT(for_host_operands(Type::f64, {4096, 4096, 4096, 1}, Memory::pinned).plan.schedule.steps(), 1);
}

TEST(Decision, CopiesOnTheCallingThreadWhereOthersMightFindNoCore) {
  const auto unaided = [](Type type, Index side) {
    const Share share = for_host_operands(type, {side, side, side, 1}, Memory::pageable);
    EXPECT_EQ(share.gpu, 0) << side;
    return stages_on_own_queue(share.plan.problem, share.plan.schedule, share.rates);
  };
  EXPECT_TRUE(unaided(Type::f64, 1024));
  EXPECT_TRUE(unaided(Type::c128, 512));
  EXPECT_FALSE(unaided(Type::f64, 1536));
}

TEST(Decision, TakesIdleCoresOnlyForMegabytesInOneDirection) {
  const auto gains = [](const Extent& size, Source inputs, Source result, bool reads_c = false) {
    const Plan plan =
        make_plan({.size = size, .a = {inputs}, .b = {inputs}, .c = {result}, .reads_c = reads_c, .unaided = true},
                  card("H200"), {kGiB});
    return gains_from_idle_cores(plan.problem, plan.schedule);
  };
  EXPECT_FALSE(gains({320, 320, 320, 1}, Source::pageable, Source::pageable));
  EXPECT_TRUE(gains({320, 320, 320, 1}, Source::pageable, Source::pageable, true));
  EXPECT_TRUE(gains({640, 640, 8, 1}, Source::in_place, Source::pageable));
  EXPECT_FALSE(gains({640, 640, 640, 1}, Source::direct, Source::direct));
}

TEST(Decision, AgreesWithTheClosedFormThatTheDropInUses) {
  for (const Extent& size : {Extent{512, 512, 512, 1}, Extent{1024, 1024, 1024, 1}, Extent{4096, 4096, 4096, 1},
                             Extent{8, 8, 1 << 20, 1}, Extent{1 << 18, 8, 8, 1}}) {
    const Work work = work_of(job_of(Type::f64, size, Memory::pageable).product);
    EXPECT_EQ(gains_on_gpu(work, true, cpu().rates, card("H200")),
              for_host_operands(Type::f64, size, Memory::pageable).gpu == 0)
        << size.m;
  }
  const Extent small{914, 96, 123, 1};
  for (const Memory memory : {Memory::pageable, Memory::managed}) {
    const bool pageable = memory == Memory::pageable;
    const Work work = work_of(job_of(Type::f64, small, memory).product);
    EXPECT_EQ(gains_on_gpu(work, pageable, cpu().rates, card("H200")), !pageable);
    EXPECT_EQ(for_host_operands(Type::f64, small, memory).gpu == 0, !pageable);
  }
}

TEST(Plan, IsTheSameWhetherRememberedOrNot) {
  const Problem problem{.size = {4096, 4096, 4096, 1}};
  const Policy policy{Index{8} << 30};
  const auto route = [](const Problem& p, const char* name, const Policy& how) {
    return make_plan(p, card(name), how).route;
  };
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(route(problem, "H200", policy), Route::residue);
    EXPECT_EQ(route(problem, "MI300X", policy), Route::vendor);
    EXPECT_EQ(route(problem, "H200", policy), Route::residue);
    EXPECT_EQ(route(problem, "H200", {policy.budget, Route::vendor}), Route::vendor);
    EXPECT_EQ(route(problem, "H200", policy), Route::residue);
    EXPECT_EQ(route({Type::f16, problem.size}, "H200", policy), Route::vendor);
  }
}

TEST(Decision, SendsSquaresThatStayOnTheCpuThereWithoutPlanning) {
  for (const Type type : {Type::f64, Type::c128}) {
    for (Index side = 16; side <= 320; side += 8) {
      const Job job = job_of(type, {side, side, side, 1}, Memory::pageable);
      EXPECT_TRUE(too_small_to_offload(job.product, job.places, cpu().rates)) << name_of(type) << ' ' << side;
    }
  }
}

TEST(Decision, UsesSeveralGpusOnlyForLargeProducts) {
  EXPECT_EQ(by_default("H100", Type::f64, 256, Memory::device, 4).shares.size(), 1U);
  EXPECT_EQ(by_default("H100", Type::f64, 65536, Memory::pinned, 4).shares.size(), 4U);
}

}  // namespace
}  // namespace anygemm::plan
