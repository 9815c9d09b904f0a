// Runs the work of streams as late as it can, and in random order where nothing orders it.
#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "core/arithmetic.hpp"

namespace anygemm::sim {

struct Stream;

/// The first `steps` steps of a stream. Without a stream, it is always reached.
struct Mark {
  std::shared_ptr<Stream> stream;
  Index steps = 0;

  [[nodiscard]] bool reached() const;
};

struct Step {
  std::function<void()> work = {};
  Mark after = {};
};

struct Stream {
  int device = 0;
  std::deque<Step> pending = {};
  Index done = 0;
  std::exception_ptr failure = {};  ///< The first that no `finish` has reported yet.
  bool capturing = false;
  std::vector<Step> graph = {};
};

inline std::shared_ptr<Stream> new_stream(int device) { return std::make_shared<Stream>(Stream{.device = device}); }

/// Just past all the work that `stream` has been given.
Mark end_of(const std::shared_ptr<Stream>& stream);

class Scheduler {
 public:
  explicit Scheduler(std::uint64_t seed) : random_(seed) {}

  void add(const std::shared_ptr<Stream>& stream, Step step);
  /// Runs what `mark` depends on, and by chance some other work.
  void run_to(const Mark& mark);
  /// By chance runs one step that `mark` depends on, so that polling ends, but late.
  void nudge(const Mark& mark);
  void drain();
  /// The ends of `device`'s streams that have work left.
  [[nodiscard]] std::vector<Mark> unfinished(int device) const;

 private:
  void run_next_step(Stream& stream);

  std::vector<std::shared_ptr<Stream>> busy_;
  std::mt19937_64 random_;
};

}  // namespace anygemm::sim
