#include "engine/elementwise.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "anygemm/error.hpp"
#include "core/storage.hpp"
#include "engine/convoy.hpp"
#include "engine/regions.hpp"
#include "engine/registry.hpp"
#include "plan/arena.hpp"
#include "plan/schedule.hpp"

namespace anygemm::engine {
namespace {

constexpr Index kMostTileBytes = Index{64} << 20;

/// The device on which an operation runs, with a queue that follows the caller's earlier work.
class Site {
 public:
  Site(const Engine& engine, Location place, Location other, const CallOptions& call)
      : engine_(engine), station_(place.memory == Memory::device ? gpu_station(place.device) : cpu_station()) {
    if (call.stream) queue_ = engine.device().open_queue(call.stream);
    on_their_stream_ = queue_ && &engine.home() == &station_;
    if (!on_their_stream_) {
      if (queue_) finish();
      queue_ = station_.device().open_queue({});
    }
    if (!queue_->capturing()) follow_default_streams({place, other}, station_, engine.home());
  }

  [[nodiscard]] Station& station() const { return station_; }
  [[nodiscard]] Queue& queue() const { return *queue_; }
  [[nodiscard]] bool on_their_stream() const { return on_their_stream_; }
  [[nodiscard]] bool reaches(const Placed& x) const {
    return x.matrix.data == nullptr ||
           plan::source_of(x.matrix, x.location, station_.worker()) == plan::Source::in_place;
  }

  void finish() const {
    if (queue_->capturing()) throw Error(Status::invalid_argument, "this call must wait, which graph capture forbids");
    queue_->finish();
  }

  /// Calls `work(x, c, scratch)` for tiles that the device can reach, and waits for each. `c` may have null data; where
  /// it is staged it is copied back, and first in if `reads_c`.
  template <class Work>
  void for_each_tile(const Placed& x, const Placed& c, bool reads_c, Index scratch_bytes, const Work& work) const {
    finish();
    Turn turn(station_, *queue_);
    const Matrix& shape = x.matrix.data == nullptr ? c.matrix : x.matrix;
    const Index staged = (reaches(x) ? 0 : 1) + (reaches(c) ? 0 : 1);
    const auto aligned_down = [](Index bytes) { return bytes / plan::kBufferAlignment * plan::kBufferAlignment; };
    Index tile_bytes = staged == 0 ? 0
                                   : std::min({round_up(bytes_of(shape), plan::kBufferAlignment), kMostTileBytes,
                                               aligned_down((engine_.budget(station_) - scratch_bytes) / staged)});
    char* workspace = nullptr;
    for (; (staged == 0 || tile_bytes > 0) && workspace == nullptr; tile_bytes = aligned_down(tile_bytes / 2)) {
      workspace = turn.acquire(scratch_bytes + staged * tile_bytes);
      if (workspace != nullptr || staged == 0) break;
    }
    if (workspace == nullptr) throw Error(Status::out_of_memory, "there is no room for the workspace");
    queue_->finish();

    const plan::Schedule tiles = plan::tiles_of(shape, staged == 0 ? bytes_of(shape) : tile_bytes);
    for (Index step = 0; step < tiles.steps(); ++step) {
      char* next_buffer = workspace + scratch_bytes;
      const auto tile = [&](const Placed& whole) {
        return Placed{plan::part_of(whole.matrix, tiles.at(step)), whole.location};
      };
      const auto reached = [&](const Placed& part, bool read) {
        if (reaches(part)) return part;
        const Placed near{dense_like(part.matrix, std::exchange(next_buffer, next_buffer + tile_bytes)),
                          station_.location()};
        if (read) move_now({near, part, station_});
        return near;
      };
      const Placed near_x = reached(tile(x), true);
      const Placed near_c = reached(tile(c), reads_c);
      work(near_x.matrix, near_c.matrix, workspace);
      queue_->finish();
      if (!reaches(c)) move_now({tile(c), near_c, station_});
    }
    turn.end(true);
  }

 private:
  const Engine& engine_;
  Station& station_;
  std::unique_ptr<Queue> queue_;
  bool on_their_stream_ = false;
};

Placed placed(Matrix x, char name) {
  redirect_to_copy(x, name);
  return {x, locate(x)};
}

}  // namespace

void add(const Engine& engine, Scalar alpha, const Matrix& x, Scalar beta, const Matrix& c, const CallOptions& call) {
  const Placed from = placed(x, 'A');
  const Placed to = placed(c, 'C');
  const Site site(engine, to.location, from.location, call);
  if (site.reaches(from) && site.reaches(to)) {
    site.queue().add(alpha, from.matrix, beta, to.matrix);
    if (!site.on_their_stream()) site.finish();
  } else if (x.data != nullptr && alpha == 1.0 && beta == 0.0 && !x.row_major && !x.conjugated) {
    site.finish();
    move_now({to, from, site.station()});
  } else {
    site.for_each_tile(from, to, beta != 0.0, 0, [&](const Matrix& near_x, const Matrix& near_c, char* /*scratch*/) {
      site.queue().add(alpha, near_x, beta, near_c);
    });
  }
}

Scalar sum(const Engine& engine, const Matrix& x, const CallOptions& call) {
  const Placed from = placed(x, 'A');
  const Site site(engine, from.location, {}, call);
  std::vector<Complex<double>> partial_sums(kPartialSums);
  constexpr Index kBytes = kPartialSums * sizeof(Complex<double>);
  Scalar total;
  site.for_each_tile(from, {}, false, kBytes, [&](const Matrix& tile, const Matrix& /*c*/, char* scratch) {
    site.queue().sum(tile, reinterpret_cast<Complex<double>*>(scratch));
    site.queue().copy({partial_sums.data(), scratch, kBytes});
    site.finish();
    for (const auto [re, im] : partial_sums) total += Scalar(re, im);
  });
  return total;
}

}  // namespace anygemm::engine
