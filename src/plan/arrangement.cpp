#include "plan/arrangement.hpp"

#include <algorithm>

#include "plan/arena.hpp"

namespace anygemm::plan {
namespace {

/// Saturates, since the whole of a batch of overlapping or generated operands need not fit any memory.
Index bytes_of(Type type, Index rows, Index cols, Index batch) {
  constexpr double kMost = 0x1p60;
  const double rough = static_cast<double>(rows) * static_cast<double>(cols) * static_cast<double>(batch);
  return rough * static_cast<double>(size_of(type)) < kMost ? rows * cols * batch * size_of(type) : Index{1} << 60;
}

Index times(Index bytes, Index count) { return bytes_of(Type::i8, bytes, count, 1); }

/// `own` and `other` count the blocks along the operand's side of C and along the other; `inner` says whether its own
/// side changes faster.
Flow input_flow(const Feed& feed, const Schedule& schedule, Index own, Index other, bool inner, bool keep,
                Index spare) {
  const Extent parts = schedule.parts();
  const Index group = inner ? own * parts.k : parts.k;
  const Index repeats = other * (feed.shared && (inner || own == 1) ? parts.batch : 1);
  Flow flow;
  if (repeats > 1 && (keep || group == 1 || !feed.staged())) flow = {group, repeats};
  flow.loads = schedule.steps() / flow.repeats;
  flow.slots = feed.staged() ? std::min(flow.loads, flow.group + spare) : 0;
  return flow;
}

Buffers take_buffers(Arena& arena, const Flow& flow, Index block_bytes, Index packed_bytes) {
  const Index slot_bytes = flow.slots == 0 ? 0 : round_up(block_bytes, kBufferAlignment);
  return {arena.take(times(slot_bytes, flow.slots)), slot_bytes, arena.take(packed_bytes)};
}

Index input_volume(Type type, const Feed& feed, const Flow& flow, const Schedule& schedule, Index Extent::* lines) {
  if (!feed.staged()) return 0;
  const Extent parts = schedule.parts();
  const Index passes = flow.loads / (parts.*lines * parts.k * (feed.shared ? 1 : parts.batch));
  return times(bytes_of(type, schedule.whole.*lines, schedule.whole.k, feed.shared ? 1 : schedule.whole.batch), passes);
}

}  // namespace

Schedule make_schedule(const Problem& problem, const Extent& block, const Caching& caching) {
  Schedule schedule{problem.size, block, caching.n_before_m};
  const Extent parts = schedule.parts();
  const auto [n_before_m, keep_a, keep_b, spare] = caching;
  schedule.a = input_flow(problem.a, schedule, parts.m, parts.n, !n_before_m, keep_a, spare);
  schedule.b = input_flow(problem.b, schedule, parts.n, parts.m, n_before_m, keep_b, spare);
  schedule.c = {1, parts.k, schedule.steps() / parts.k};
  schedule.c.slots = problem.c.staged() ? std::min(schedule.c.loads, 1 + spare) : 0;
  return schedule;
}

Workspace lay_out_buffers(const Problem& problem, const Schedule& schedule) {
  const Extent& block = schedule.block;
  const Index packed_depth = problem.input == Type::i8 ? round_up(block.k, kInt8Alignment) : block.k;
  Arena arena;
  const auto input = [&](const Feed& feed, const Flow& flow, Index lines) {
    const Index batch = feed.shared ? 1 : block.batch;
    return take_buffers(arena, flow, bytes_of(problem.input, lines, block.k, batch),
                        feed.packed ? bytes_of(problem.input, lines, packed_depth, batch) : 0);
  };
  return {.a = input(problem.a, schedule.a, block.m),
          .b = input(problem.b, schedule.b, block.n),
          .c = take_buffers(arena, schedule.c, bytes_of(output_of(problem.input), block.m, block.n, block.batch), 0),
          .residue = arena.end(),
          .bytes = arena.end()};
}

bool holds_little_generated(const Problem& problem, const Schedule& schedule, Index Extent::* lines) {
  constexpr Index kFewEntries = 64;
  const bool is_a = lines == &Extent::m;
  if (!(is_a ? problem.a : problem.b).generated() || problem.size.*lines * problem.size.k < kFewEntries) return true;
  return 2 * (is_a ? schedule.a : schedule.b).slots <= schedule.parts().*lines * schedule.parts().k;
}

Volumes volumes_of(const Problem& problem, const Schedule& schedule) {
  const Extent& size = problem.size;
  return {input_volume(problem.input, problem.a, schedule.a, schedule, &Extent::m),
          input_volume(problem.input, problem.b, schedule.b, schedule, &Extent::n),
          problem.c.staged() ? bytes_of(output_of(problem.input), size.m, size.n, size.batch) : 0};
}

}  // namespace anygemm::plan
