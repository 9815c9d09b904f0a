#include "engine/convoy.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "engine/registry.hpp"

namespace anygemm::engine {

struct Shipment {
  Convoy& convoy;
  Transfer transfer;
  std::shared_ptr<const Event> after;
  Ticket behind;
  bool past_caches;
  std::unique_ptr<Event> arrival = nullptr;  ///< Set if no thread moves it.
  Index next_chunk = 0;
  int threads_at_work = 0;

  [[nodiscard]] bool begun() const { return next_chunk == transfer.chunks(); }
  [[nodiscard]] bool arrived() const { return begun() && threads_at_work == 0; }
};

/// The copying threads and their queue. They start on need and sleep when there is none.
class Crew {
 public:
  using Lock = std::unique_lock<std::mutex>;

  static Crew& instance() {
    static std::atomic<Crew*> current = nullptr;
    // The child of a fork has none of the threads, and perhaps a locked mutex.
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
    Crew* crew = current;
    if (crew != nullptr) return *crew;
    auto fresh = std::make_unique<Crew>();
    return current.compare_exchange_strong(crew, fresh.get()) ? *fresh.release() : *crew;
  }

  /// Returns how many threads may now work at once, its owner among them.
  Index add(const Ticket& shipment) {
    // Waking a thread takes as long as moving this much.
    constexpr Index kLeastBytesToWake = Index{256} << 10;
    const Lock lock(mutex_);
    if (shipment->convoy.failure_) std::rethrow_exception(shipment->convoy.failure_);
    waiting_.push_back(shipment);
    if (shipment->transfer.bytes() < kLeastBytesToWake) return 1;
    Index wanted = 0;
    for (const Ticket& other : waiting_) wanted += other->transfer.chunks() - other->next_chunk;
    while (threads_ < std::min<Index>(wanted, most_threads_)) hire();
    work_added_.notify_all();
    return std::min<Index>(wanted, threads_ + 1);
  }

  /// Works on `shipment` until it has arrived; with none, on all of `convoy`.
  void help(Convoy& convoy, const Ticket& shipment) {
    Lock lock(mutex_);
    while (!convoy.failure_) {
      Ticket next = shipment ? shipment : first_of(convoy);
      if (shipment ? shipment->arrived() : !next && convoy.threads_at_work_ == 0) return;
      while (next && next->behind && !next->behind->arrived()) next = next->behind;
      if (!next || !advance(next, lock, true)) progressed_.wait(lock);
    }
    std::rethrow_exception(convoy.failure_);
  }

  void dismiss(Convoy& convoy) {
    Lock lock(mutex_);
    cancel(convoy);
    progressed_.wait(lock, [&] { return convoy.threads_at_work_ == 0; });
  }

 private:
  /// More threads than this do not copy faster.
  static constexpr int kMostThreads = 15;

  [[nodiscard]] Ticket first_of(const Convoy& convoy) const {
    const auto found = std::ranges::find(waiting_, &convoy, [](const Ticket& shipment) { return &shipment->convoy; });
    return found == waiting_.end() ? nullptr : *found;
  }

  void cancel(const Convoy& convoy) {
    std::erase_if(waiting_, [&](const Ticket& shipment) { return &shipment->convoy == &convoy; });
  }

  void hire() {
    // The application's signals belong to its own threads; a new thread inherits the mask. Faults must get through.
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    try {
      std::thread([this, homeward = threads_ % 2 == 1] { serve(homeward); }).detach();
      ++threads_;
    } catch (const std::system_error&) {
      most_threads_ = threads_;
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  /// Half the threads look first for results going home, so that those do not queue behind all the inputs.
  [[noreturn]] void serve(bool homeward) {
    Lock lock(mutex_);
    const auto advance_first = [&](bool may_block, const auto& suits) {
      for (std::size_t i = 0; i < waiting_.size(); ++i) {
        if (suits(*waiting_[i]) && advance(Ticket(waiting_[i]), lock, may_block)) return true;
      }
      return false;
    };
    while (true) {
      if (!advance_first(false, [&](const Shipment& s) { return s.transfer.ends_on_host() == homeward; }) &&
          !advance_first(false, [&](const Shipment& s) { return s.transfer.ends_on_host() != homeward; }) &&
          !advance_first(true, [](const Shipment& s) { return !s.convoy.watching_; })) {
        work_added_.wait(lock);
      }
    }
  }

  /// Takes one step, passing the event or moving a chunk, and returns whether it could. If so, the lock was let go.
  bool advance(const Ticket& ticket, Lock& lock, bool may_block) {
    Shipment& shipment = *ticket;
    const bool single = shipment.after || shipment.transfer.serial();
    if (shipment.begun() || (single && shipment.threads_at_work > 0)) return false;
    if (shipment.behind && !shipment.behind->arrived()) return false;
    shipment.behind = nullptr;
    if (!shipment.after) {
      const Index chunk = shipment.next_chunk++;
      if (shipment.begun()) std::erase(waiting_, ticket);
      work(shipment, lock, [&] { shipment.transfer.move_chunk(chunk, shipment.past_caches); });
      return true;
    }
    if (!may_block && !is_reached(*shipment.after)) return false;
    const bool watches = may_block && !std::exchange(shipment.convoy.watching_, true);
    work(shipment, lock, [&] { shipment.after->finish(); });
    if (watches) shipment.convoy.watching_ = false;
    shipment.after = nullptr;
    return true;
  }

  /// An event that fails counts as reached, so that waiting for it reports the failure.
  static bool is_reached(const Event& event) {
    try {
      return event.reached();
    } catch (const std::exception&) {
      return true;
    }
  }

  template <class Task>
  void work(Shipment& shipment, Lock& lock, const Task& task) {
    Convoy& convoy = shipment.convoy;
    const bool opens_work = shipment.after || shipment.transfer.serial();
    ++shipment.threads_at_work;
    ++convoy.threads_at_work_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      task();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --shipment.threads_at_work;
    --convoy.threads_at_work_;
    if (failure && !convoy.failure_) convoy.failure_ = failure;
    if (failure) cancel(convoy);
    if ((opens_work || shipment.arrived()) && !waiting_.empty()) work_added_.notify_all();
    progressed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable work_added_;
  std::condition_variable progressed_;
  std::deque<Ticket> waiting_;  ///< Those with chunks that have not begun.
  int threads_ = 0;
  int most_threads_ = std::min(cpu_station().device().info().processors - 1, kMostThreads);
};

Convoy::Convoy() : crew_(Crew::instance()) {}
Convoy::~Convoy() { crew_.dismiss(*this); }

Ticket Convoy::send(const Transfer& transfer, std::shared_ptr<const Event> after, Ticket behind) {
  // Stores that pass the caches by make a call of some megabytes a quarter faster, and a long one a fifth slower.
  constexpr Index kMostBytesPastCaches = Index{32} << 20;
  const bool past_caches = (bytes_sent_ += transfer.bytes()) <= kMostBytesPastCaches;
  auto ticket = std::make_shared<Shipment>(Shipment{*this, transfer, std::move(after), std::move(behind), past_caches});
  const bool follows_threads = ticket->behind && !ticket->behind->arrival;
  if (transfer.is_pinned() && !follows_threads) {
    queue_pinned(*ticket);
    return ticket;
  }
  if (ticket->behind && !follows_threads) wait(std::exchange(ticket->behind, nullptr));
  transfer.prepare_for(1);  // If even that fails, no thread has touched the target.
  transfer.prepare_for(crew_.add(ticket));
  return ticket;
}

void Convoy::queue_pinned(Shipment& shipment) {
  std::optional<SideQueue>& link = links_.at(shipment.transfer.ends_on_host() ? 1 : 0);
  Queue& queue = *(link ? *link : link.emplace(shipment.transfer.carrier()));
  if (const auto after = std::exchange(shipment.after, nullptr)) queue.wait(*after);
  if (const Ticket behind = std::exchange(shipment.behind, nullptr)) queue.wait(*behind->arrival);
  copy_on_queue(queue, shipment.transfer.whole());
  shipment.arrival = queue.record();
}

void Convoy::wait(const Ticket& ticket) { ticket->arrival ? ticket->arrival->finish() : crew_.help(*this, ticket); }

void Convoy::wait(const Ticket& ticket, Queue& queue) { ticket->arrival ? queue.wait(*ticket->arrival) : wait(ticket); }

void Convoy::wait_for_all() {
  crew_.help(*this, nullptr);
  for (std::optional<SideQueue>& link : links_) {
    if (link) link->hand_back();
    link.reset();
  }
}

void move_now(const Transfer& transfer) {
  Convoy convoy;
  convoy.send(transfer);
  convoy.wait_for_all();
}

}  // namespace anygemm::engine
