#pragma once

#include <array>
#include <exception>
#include <memory>
#include <optional>

#include "core/device.hpp"
#include "engine/transfer.hpp"

namespace anygemm::engine {

class Crew;
struct Shipment;
using Ticket = std::shared_ptr<Shipment>;

/// The transfers of one call on one device. The process's copying threads move them, oldest first, and so does the
/// owner while it waits, so a call never depends on those threads being free. The first failure cancels the rest.
/// Pinned memory needs no thread: its transfers are queued at once, on one side queue for each direction, and
/// run to their end.
class Convoy {
 public:
  Convoy();
  Convoy(const Convoy&) = delete;
  Convoy& operator=(const Convoy&) = delete;
  /// Cancels what has not begun and waits for the rest.
  ~Convoy();

  /// The transfer starts once the event `after` is reached and the transfer `behind` has arrived; both may be null.
  Ticket send(const Transfer& transfer, std::shared_ptr<const Event> after = nullptr, Ticket behind = nullptr);

  /// Waiting for a transfer that threads move, or for all, throws the first failure of any.
  void wait(const Ticket& ticket);
  /// Returns once work that is added to `queue` will come after the transfer, which may be before it has arrived.
  void wait(const Ticket& ticket, Queue& queue);
  void wait_for_all();

 private:
  friend class Crew;

  void queue_pinned(Shipment& shipment);

  Crew& crew_;
  std::array<std::optional<SideQueue>, 2> links_;  ///< From the host, and to it.
  Index bytes_sent_ = 0;
  // All guarded by the crew's mutex.
  std::exception_ptr failure_;
  int threads_at_work_ = 0;
  bool watching_ = false;  ///< A thread is blocked on one of its events. They come in order, so one is enough.
};

/// One transfer, and the wait for it.
void move_now(const Transfer& transfer);

}  // namespace anygemm::engine
