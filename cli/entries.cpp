#include "entries.hpp"

#include <algorithm>

#include "core/storage.hpp"
#include "elements.hpp"

namespace anygemm::cli {

std::span<const std::byte> spoilt_entries() {
  static const std::vector<std::byte> ones(4096, std::byte{0xff});
  return ones;
}

// Uploads the pattern once, then doubles it where it lies.
void start_repeating(Queue& queue, std::span<const std::byte> pattern, const Matrix& x) {
  auto* const data = static_cast<std::byte*>(x.data);
  const Index total = span_bytes(x);
  Index filled = std::min<Index>(total, std::ssize(pattern));
  queue.copy({.to = data, .from = pattern.data(), .bytes = filled});
  for (; filled < total; filled *= 2) {
    queue.copy({.to = data + filled, .from = data, .bytes = std::min(filled, total - filled)});
  }
}

std::vector<Scalar> read_entries(Queue& queue, const Matrix& x, std::span<const Position> positions) {
  const Index bytes = size_of(x.type);
  const Index count = std::ssize(positions);
  std::vector<std::byte> downloaded(count * bytes);
  for (Index i = 0; i < count; ++i) {
    const void* entry = x.block(positions[i].row, positions[i].col, 1, 1).data;
    queue.copy({.to = &downloaded[i * bytes], .from = entry, .bytes = bytes});
  }
  queue.finish();
  std::vector<Scalar> values(count);
  for (Index i = 0; i < count; ++i) values[i] = load_element(x.type, &downloaded[i * bytes]);
  return values;
}

}  // namespace anygemm::cli
