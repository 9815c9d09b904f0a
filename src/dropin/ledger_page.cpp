#include "dropin/ledger_page.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace anygemm::dropin {
namespace {

/// From here on a call takes some microseconds, and reading the clock does not show.
constexpr double kLongVolume = 64 * 64 * 64;

/// A line is added only while the page has fewer than this. Long calls get more room, since they hold the time.
std::size_t most_lines(const Key& key) {
  const bool is_long = key.shape.volume() >= kLongVolume;
  switch (key.kind.grain) {
    case Grain::exact: return is_long ? 768 : 384;
    case Grain::size_class: return is_long ? 1280 : 1024;
    case Grain::any: break;
  }
  return Page::kLines;
}

std::int64_t class_of(std::int64_t size) {
  return size <= 0 ? 0 : static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(std::min(size, INT64_C(1) << 62)));
}

Key coarser(Key key) {
  const auto [m, n, k, batch] = key.shape;
  key.kind.grain = key.kind.grain == Grain::exact ? Grain::size_class : Grain::any;
  key.shape = key.kind.grain == Grain::any ? Shape{} : Shape{class_of(m), class_of(n), class_of(k), class_of(batch)};
  return key;
}

}  // namespace

std::uint16_t& Page::slot_for(const Key& key) {
  const auto word = [](auto x) { return std::bit_cast<std::uint64_t>(x); };
  const auto& [m, n, k, batch] = key.shape;
  const std::uint64_t mix = word(key.why) + word(m) * 0x100'0193 + (word(n) << 20) + (word(k) << 40);
  return slots.find(mix + (word(batch) << 10), [&](std::size_t position) { return lines[position].key == key; });
}

Line& Page::line_for(const Key& key) {
  std::uint16_t& slot = slot_for(key);
  if (slot != 0) return lines[slot - 1];
  // Only a program with hundreds of kinds of call runs out of lines. Its totals are still right.
  if (lines.size() >= most_lines(key)) return key.kind.grain == Grain::any ? lines[kLines - 1] : line_for(coarser(key));
  Line& added = lines.append([&](Line& line) {
    line.key = key;
    line.reason = reason_for(key.why);
    line.is_long = key.shape.volume() >= kLongVolume;
  });
  slot = static_cast<std::uint16_t>(lines.size());
  return added;
}

std::uint8_t Page::reason_for(const char* why) {
  const std::string_view text = why == nullptr ? "" : why;
  const auto position = std::ranges::find(reasons, text, &Text<254>::get) - reasons.begin();
  if (std::cmp_equal(position, reasons.size()) && !reasons.full()) {
    reasons.append([&](auto& added) { added.set(text); });
  }
  return static_cast<std::uint8_t>(position);
}

void Page::note_copy(const Array& array, std::int64_t bytes) {
  const Copies* found = std::ranges::find(copies, array, &Copies::array);
  if (found == copies.end() && copies.full()) {
    // Forget the array whose repeats cost the least; of those copied once, the oldest.
    found = std::ranges::min_element(
        copies, {}, [](const Copies& old) { return std::pair(old.bytes - old.bytes / old.times, old.latest); });
    copies[found - copies.begin()] = {array};
  } else if (found == copies.end()) {
    copies.append([&](Copies& added) { added = {array}; });
  }
  Copies& entry = copies[found - copies.begin()];
  ++entry.times;
  entry.bytes += bytes;
  entry.latest = ++copies_noted;
}

void Page::note_fault(anygemm_status status, std::string_view message) {
  failed_calls.add(1);
  // The first wrong result finds room even after many other failures.
  const bool is_first_wrong = status == ANYGEMM_WRONG_RESULT && failed_checks.add(1) == 1;
  if (faults.full() || (faults.size() >= 4 && !is_first_wrong)) return;
  faults.append([&](Fault& fault) {
    fault.status = status;
    fault.message.set(message);
  });
}

}  // namespace anygemm::dropin
