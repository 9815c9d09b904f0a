#include "gpu/blas.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "anygemm/error.hpp"

namespace anygemm::gpu {
namespace {

/// Unlike a thread's id, it is never used again.
Index thread_number() {
  static std::atomic<Index> threads = 0;
  thread_local const Index number = ++threads;
  return number;
}

}  // namespace

PooledBlas::PooledBlas() { check(create_event(&last_use_), "creating an event"); }

PooledBlas::~PooledBlas() { ignore(destroy_event(last_use_)); }

std::unique_ptr<PooledBlas> BlasPool::find(Stream stream) {
  const std::scoped_lock lock(mutex_);
  // The per-thread stream has one name for a different stream in each thread.
  auto found = std::ranges::find_if(spare_, [&](const auto& blas) {
    return blas->stream_ == stream &&
           (stream != per_thread_stream() || !blas->busy_ || blas->thread_ == thread_number());
  });
  if (found == spare_.end()) {
    found = std::ranges::find_if(
        spare_, [](const auto& blas) { return !blas->busy_ || query_event(blas->last_use_) == kSuccess; });
  }
  if (found == spare_.end()) return nullptr;
  std::unique_ptr<PooledBlas> blas = std::move(*found);
  spare_.erase(found);
  return blas;
}

std::unique_ptr<PooledBlas> BlasPool::make_or_share(bool capturing) {
  try {
    return std::make_unique<PooledBlas>();
  } catch (const Error&) {
    const std::scoped_lock lock(mutex_);
    if (spare_.empty() || capturing) throw;
    std::unique_ptr<PooledBlas> blas = std::move(spare_.back());
    spare_.pop_back();
    return blas;
  }
}

std::unique_ptr<PooledBlas> BlasPool::take(Stream stream, bool capturing) {
  std::unique_ptr<PooledBlas> blas = find(stream);
  if (!blas) blas = make_or_share(capturing);
  // Both even for an equal name, which may be that of a new stream by now.
  if (blas->busy_ && !capturing) check(wait_for_event(stream, blas->last_use_), "ordering a stream after an event");
  blas->get().set_stream(stream);
  blas->stream_ = stream;
  blas->thread_ = thread_number();
  return blas;
}

void BlasPool::give_back(std::unique_ptr<PooledBlas> blas, Work work) noexcept {
  if (work != Work::captured) {
    blas->busy_ = work == Work::queued && record_event(blas->last_use_, blas->stream_) == kSuccess;
  }
  const std::scoped_lock lock(mutex_);
  spare_.push_back(std::move(blas));
}

}  // namespace anygemm::gpu
