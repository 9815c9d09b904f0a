#include "core/footprint.hpp"

#include <cstdint>
#include <utility>

#include "core/checks.hpp"
#include "core/storage.hpp"

namespace anygemm {

Footprint::Footprint(const Matrix& whole) : first_(static_cast<const char*>(whole.data)) {
  const Index size = size_of(whole.type);
  Level inner{run_count(whole), whole.ld * size};
  Level outer{whole.batch_stride == 0 ? 1 : whole.batch, whole.batch_stride * size};
  if (outer.stride < inner.stride) std::swap(inner, outer);

  // Levels that continue each other merge, so that a view of another shape can be a part.
  levels_[2] = {run_length(whole) * size, 1, 1};
  int last = 2;
  Index span = levels_[2].count;
  for (const Level& level : {inner, outer}) {
    if (level.count == 1) continue;
    if (level.stride < span) reject("the members of the batch are woven into each other; name the whole array instead");
    span += (level.count - 1) * level.stride;
    if (level.stride == levels_[last].count * levels_[last].stride) {
      levels_[last].count *= level.count;
    } else {
      levels_[--last] = level;
    }
  }
  for (int i = 1; i >= 0; --i) levels_[i].compact_stride = levels_[i + 1].count * levels_[i + 1].compact_stride;
}

Footprint::Steps Footprint::steps_in(Index bytes) const {
  Steps steps{};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (levels_[i].stride == 0) continue;
    steps[i] = bytes / levels_[i].stride;
    bytes %= levels_[i].stride;
  }
  return steps;
}

Index Footprint::compact_bytes_in(const Steps& steps) const {
  return steps[0] * levels_[0].compact_stride + steps[1] * levels_[1].compact_stride + steps[2];
}

std::optional<Matrix> Footprint::relocate(const Matrix& part, void* copy) const {
  const Index size = size_of(part.type);
  const Index offset = reinterpret_cast<std::intptr_t>(part.data) - reinterpret_cast<std::intptr_t>(first_);
  if (offset < 0) return std::nullopt;
  const Steps start = steps_in(offset);
  const Steps run = steps_in(run_count(part) == 1 ? 0 : part.ld * size);
  const Steps member = steps_in(part.batch == 1 ? 0 : part.batch_stride * size);
  for (std::size_t i = 0; i < start.size(); ++i) {
    const Index within_run = i == 2 ? run_length(part) * size - 1 : 0;
    const Index last = start[i] + (run_count(part) - 1) * run[i] + (part.batch - 1) * member[i] + within_run;
    if (last >= levels_[i].count) return std::nullopt;
  }
  if (compact_bytes_in(run) % size != 0 || compact_bytes_in(member) % size != 0) return std::nullopt;

  Matrix result = part;
  result.data = copy == nullptr ? nullptr : static_cast<char*>(copy) + compact_bytes_in(start);
  result.ld = run_count(part) == 1 ? run_length(part) : compact_bytes_in(run) / size;
  result.batch_stride = compact_bytes_in(member) / size;
  return result;
}

}  // namespace anygemm
