#include "mpi/exchange.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <map>
#include <numeric>
#include <utility>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "plan/meeting.hpp"

namespace anygemm::mpi {
namespace {

using plan::kind_of;
using plan::kinds_of;

/// The first entry of `x` if its entries lie as those of a message do, or else null.
void* as_message(const Picked& x) {
  const bool dense =
      x.rows.list == nullptr && x.cols.list == nullptr && (x.cols.count == 1 || x.rows.count == x.matrix.ld);
  return dense ? x.matrix.block(x.rows.first, x.cols.first, 1, 1).data : nullptr;
}

Index bytes_of(const Picked& x) { return x.entries() * size_of(x.matrix.type); }

/// Room for a message like `x` at `free`, which it advances.
Picked take(char*& free, const Picked& x) {
  return all_of({std::exchange(free, free + bytes_of(x)), x.matrix.type, x.rows.count, x.cols.count, x.rows.count});
}

}  // namespace

void Groups::add(Index tile, int kind, Index first, Index count) {
  Group& group = groups_[tile * kinds_ + kind];
  if (group.count == 0) group.first = first;
  if (group.indices.empty() && first != group.first + group.count) {
    group.indices.resize(group.count);
    std::iota(group.indices.begin(), group.indices.end(), group.first);
  }
  for (Index i = 0; i < count && !group.indices.empty(); ++i) group.indices.push_back(first + i);
  group.count += count;
}

void Groups::flatten(std::vector<Index>& lists) {
  for (Group& group : groups_) {
    if (group.indices.empty()) continue;
    group.offset = std::ssize(lists);
    lists.append_range(group.indices);
    group.indices = std::vector<Index>();
  }
}

Picks Groups::at(Index tile, int kind, const Index* lists) const {
  const Group& group = groups_[tile * kinds_ + kind];
  return {group.first, group.count, group.offset < 0 ? nullptr : lists + group.offset};
}

Exchange::Exchange(const plan::Teamwork& work, const plan::Distribution& plan, std::size_t index, const Matrix& local,
                   engine::Station& site, int rank, int threads)
    : work_(work),
      plan_(plan),
      spread_(work.operands[index]),
      passage_(plan.passages[index]),
      is_result_(index + 1 == work.operands.size()),
      local_(local),
      device_(site.device()),
      rank_(rank),
      on_gpu_(!site.worker().is_cpu),
      threads_(on_gpu_ ? 1 : threads),
      queue_(device_.open_side_queue()) {
  for (const int side : {0, 1}) {
    const plan::Dimension d = spread_.dimensions[side];
    const Axis& stored = spread_.axes[side];
    const Axis& brick = plan.bricks[d];
    const int my_store = kind_of(stored, rank);
    const int my_brick = kind_of(brick, rank);
    const Index tiles_a_part = plan.tiles_a_part(d);
    Groups& held = held_.emplace_back(tiles_a_part, kinds_of(brick));
    Groups& used = used_.emplace_back(plan.tiles[d], kinds_of(stored));
    plan::for_each_run(stored, brick, [&](const plan::Cursor& store, const plan::Cursor& user, Index count) {
      const int turn = user.kind() - my_brick + (user.kind() < my_brick ? brick.parts : 0);
      const bool is_used = turn == 0 || d == plan.ring;
      if (store.kind() != my_store && !is_used) return;
      for (Index done = 0, part = 0; done < count; done += part) {
        const Index tile = (user.local() + done) / plan.tile[d];
        const Index within = user.local() + done - tile * plan.tile[d];
        part = std::min(count - done, plan.tile[d] - within);
        if (store.kind() == my_store) held.add(tile, user.kind(), store.local() + done, part);
        if (is_used) used.add(turn * tiles_a_part + tile, store.kind(), within, part);
      }
    });
    held.flatten(lists_);
    used.flatten(lists_);
  }
}

Exchange::~Exchange() {
  if (!on_gpu_ || buffers_ == nullptr) return;
  if (!outside_pool_) queue_->release(buffers_);
  engine::drain(*queue_);
}

void Exchange::claim(char*& on_host, bool for_mpi) {
  if (!on_gpu_) {
    buffers_ = std::exchange(on_host, on_host + passage_.bytes());
    lists_at_site_ = lists_.data();
    return;
  }
  const Index list_bytes = std::ssize(lists_) * Index{sizeof(Index)};
  const Index bytes = passage_.bytes() + list_bytes;
  // Within a node MPI shares buffers by CUDA's IPC handles, which a pool's memory does not have.
  if (for_mpi) outside_pool_ = device_.allocate(Memory::device, bytes);
  buffers_ = static_cast<char*>(for_mpi ? outside_pool_.get() : queue_->acquire(bytes));
  if (buffers_ == nullptr)
    throw Error(Status::out_of_memory, fmt::format("the GPU has no room for {}", format_bytes(passage_.bytes())));
  char* lists = buffers_ + passage_.bytes();
  if (list_bytes > 0) queue_->copy({lists, lists_.data(), list_bytes});
  queue_->finish();
  lists_at_site_ = reinterpret_cast<const Index*>(lists);
}

Matrix Exchange::slot_for(const plan::Triple<Index>& position, Index slot) const {
  const plan::Triple<Index> size = plan_.size_at(position, rank_);
  const Index rows = size[spread_.dimensions[0]];
  return {buffers_ + slot % passage_.slots * passage_.tile_bytes, local_.type, rows, size[spread_.dimensions[1]], rows};
}

std::optional<Matrix> Exchange::tile_in_place(const plan::Triple<Index>& position) const {
  const auto [matrix, rows, cols] = held_for(rank_, position);
  const Matrix whole = slot_for(position, 0);
  if (is_result_ || rows.list != nullptr || cols.list != nullptr || rows.count != whole.rows ||
      cols.count != whole.cols)
    return std::nullopt;
  return matrix.block(rows.first, cols.first, rows.count, cols.count);
}

Matrix Exchange::tile(const plan::Triple<Index>& position, Index slot) const {
  return tile_in_place(position).value_or(slot_for(position, slot));
}

Picked Exchange::held_for(int user, const plan::Triple<Index>& position) const {
  if (!are_partners(rank_, user)) return {};
  const auto picks = [&](int side) {
    const plan::Dimension d = spread_.dimensions[side];
    const auto [kind, tile] = plan_.place_of(d, position[d], user);
    return held_[side].at(tile, kind, lists_at_site_);
  };
  return {local_, picks(0), picks(1)};
}

Picked Exchange::used_from(int holder, const plan::Triple<Index>& position, Index slot) const {
  if (!are_partners(holder, rank_)) return {};
  const auto picks = [&](int side) {
    return used_[side].at(position[spread_.dimensions[side]], kind_of(spread_.axes[side], holder), lists_at_site_);
  };
  return {slot_for(position, slot), picks(0), picks(1)};
}

/// Of the copies of an input, a rank uses the one in its own row or column. Every copy of a result gets its terms.
bool Exchange::are_partners(int holder, int user) const {
  const auto is_nearest = [&](const Axis& axis) {
    return !axis.replicated || axis.part_of(holder) == axis.part_of(user);
  };
  return !plan_.is_idle(user) && (is_result_ || std::ranges::all_of(spread_.axes, is_nearest));
}

void Exchange::copy(const Picked& from, const Picked& to, bool adds) const {
  constexpr Index kLeastBytesAThread = Index{2} << 20;
  const Index width = ceil_div(to.cols.count, std::clamp<Index>(bytes_of(to) / kLeastBytesAThread, 1, threads_));
  const auto copy_from = [&](Index col) {
    const Index count = std::min(width, to.cols.count - col);
    queue_->copy_picked({from.matrix, from.rows, from.cols.slice(col, count)},
                        {to.matrix, to.rows, to.cols.slice(col, count)}, adds);
  };
  std::vector<std::future<void>> others;
  for (Index col = width; col < to.cols.count; col += width)
    others.push_back(std::async(std::launch::async, copy_from, col));
  copy_from(0);
  for (std::future<void>& other : others) other.get();
}

void Exchange::begin(const plan::Triple<Index>& position, Index slot, std::vector<Message>& messages, Mishap& mishap) {
  char* of_user = buffers_ + passage_.slots * passage_.tile_bytes;
  char* of_holder = of_user + passage_.user_bytes;
  char*& outbox = is_result_ ? of_user : of_holder;
  char*& inbox = is_result_ ? of_holder : of_user;
  Queue* const gpu = on_gpu_ ? queue_.get() : nullptr;

  std::map<std::pair<Index, Index>, void*> packed;  // Pieces that start at one entry are the same.
  for (int peer = 0; peer < work_.ranks; ++peer) {
    const Picked held = held_for(peer, position);
    const Picked used = used_from(peer, position, slot);
    const auto [out, in] = is_result_ ? std::pair(used, held) : std::pair(held, used);
    if (peer == rank_) {
      if (in.entries() > 0 && !tile_in_place(position)) arrivals_.push_back({out, in});
      continue;
    }
    if (out.entries() > 0) {
      void*& data = packed.try_emplace({out.rows.first, out.cols.first}, as_message(out)).first->second;
      if (data == nullptr) {
        const Picked piece = take(outbox, out);
        mishap.attempt([&, from = out] { copy(from, piece, false); });
        data = piece.matrix.data;
      }
      messages.push_back({peer, true, data, bytes_of(out), gpu});
    }
    if (in.entries() > 0) {
      void* data = is_result_ ? nullptr : as_message(in);
      if (data == nullptr) data = arrivals_.emplace_back(Arrival{take(inbox, in), in}).from.matrix.data;
      messages.push_back({peer, false, data, bytes_of(in), gpu});
    }
  }
  mishap.attempt([&] { queue_->finish(); });
}

void Exchange::end(Mishap& mishap) {
  mishap.attempt([&] {
    for (const auto& [from, to] : arrivals_) copy(from, to, is_result_);
    queue_->finish();
  });
  arrivals_.clear();
}

}  // namespace anygemm::mpi
