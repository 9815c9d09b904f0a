#include "sim/scheduler.hpp"

#include <utility>

#include "api/float_state.hpp"

namespace anygemm::sim {
namespace {

/// The stream that must move before `stream` can; itself if it is ready. Marks lie in the past, so there is no cycle.
Stream& blocker_of(Stream& stream) {
  Stream* blocker = &stream;
  while (!blocker->pending.front().after.reached()) blocker = blocker->pending.front().after.stream.get();
  return *blocker;
}

}  // namespace

bool Mark::reached() const { return stream == nullptr || stream->done >= steps; }

Mark end_of(const std::shared_ptr<Stream>& stream) { return {stream, stream->done + std::ssize(stream->pending)}; }

void Scheduler::add(const std::shared_ptr<Stream>& stream, Step step) {
  if (stream->capturing) {
    stream->graph.push_back(std::move(step));
    return;
  }
  if (stream->pending.empty()) busy_.push_back(stream);
  stream->pending.push_back(std::move(step));
}

void Scheduler::run_to(const Mark& mark) {
  while (!mark.reached()) {
    const bool digress = random_() % 2 == 0;
    run_next_step(blocker_of(digress ? *busy_[random_() % busy_.size()] : *mark.stream));
  }
}

void Scheduler::nudge(const Mark& mark) {
  if (!mark.reached() && random_() % 2 == 0) run_next_step(blocker_of(*mark.stream));
}

std::vector<Mark> Scheduler::unfinished(int device) const {
  std::vector<Mark> ends;
  for (const auto& stream : busy_) {
    if (stream->device == device) ends.push_back(end_of(stream));
  }
  return ends;
}

void Scheduler::drain() {
  while (!busy_.empty()) run_next_step(blocker_of(*busy_[random_() % busy_.size()]));
}

void Scheduler::run_next_step(Stream& stream) {
  const Step step = std::move(stream.pending.front());
  stream.pending.pop_front();
  ++stream.done;
  try {
    const DefaultFloatState devices_own_state;
    if (step.work) step.work();
  } catch (const std::exception&) {
    if (!stream.failure) stream.failure = std::current_exception();
  }
  std::erase_if(busy_, [](const auto& other) { return other->pending.empty(); });
}

}  // namespace anygemm::sim
