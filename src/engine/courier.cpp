#include "engine/courier.hpp"

#include <utility>

#include "core/storage.hpp"
#include "plan/arena.hpp"

namespace anygemm::engine {
namespace {

/// Small enough that the thread soon has results to take home.
constexpr Index kHalfBytes = Index{1} << 20;
static_assert(2 * kHalfBytes <= kPinnedBufferBytes);

}  // namespace

Courier::~Courier() {
  if (buffer_) drain(queue_);
}

void Courier::send(const Transfer& transfer) {
  if (transfer.is_direct()) return copy_on_queue(queue_, transfer.whole());
  if (!buffer_) buffer_.emplace(device_);
  const plan::Schedule tiles = plan::tiles_of(transfer.whole().to, kHalfBytes / 2);
  for (Index index = 0; index < tiles.steps(); ++index) {
    const auto [to, from] = transfer.whole().part(tiles.at(index));
    const Matrix pinned = room_for(to);
    if (transfer.ends_on_host()) {
      copy_on_queue(queue_, {pinned, from});
      halves_[current_].parcels.push_back({{to, pinned}, transfer.bytes()});
    } else {
      copy_to_pinned({pinned, from});
      copy_on_queue(queue_, {to, pinned});
    }
  }
}

bool Courier::deliver() {
  if (!buffer_) return false;
  Half& earlier = halves_[1 - current_];
  if (!earlier.parcels.empty()) clear(earlier);
  queue_.finish();
  clear(halves_[current_]);
  buffer_.reset();
  return true;
}

Matrix Courier::room_for(const Matrix& x) {
  const Index bytes = round_up(bytes_of(x), plan::kBufferAlignment);
  if (halves_[current_].used + bytes > kHalfBytes) {
    halves_[current_].left = queue_.record();
    current_ = 1 - current_;
    clear(halves_[current_]);
  }
  Index& used = halves_[current_].used;
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `send` has taken the buffer.
  return dense_like(x, static_cast<char*>(buffer_->data()) + current_ * kHalfBytes + std::exchange(used, used + bytes));
}

void Courier::clear(Half& half) {
  if (half.left) half.left->finish();
  for (const Parcel& parcel : half.parcels) copy_from_pinned(parcel.chunk, parcel.whole_bytes);
  half = {};
}

}  // namespace anygemm::engine
