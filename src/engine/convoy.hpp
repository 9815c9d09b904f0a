#pragma once

#include <exception>
#include <memory>

#include "core/device.hpp"
#include "engine/transfer.hpp"

namespace anygemm::engine {

class Crew;
struct Shipment;
using Ticket = std::shared_ptr<Shipment>;

/// The transfers of one call on one device. The process's copying threads move them, oldest first, and so does the
/// owner while it waits, so a call never depends on those threads being free. The first failure cancels the rest.
class Convoy {
 public:
  Convoy();
  Convoy(const Convoy&) = delete;
  Convoy& operator=(const Convoy&) = delete;
  /// Cancels what has not begun and waits for the rest.
  ~Convoy();

  /// The transfer starts once the event `after` is reached and the transfer `behind` has arrived; both may be null.
  Ticket send(const Transfer& transfer, std::shared_ptr<const Event> after = nullptr, Ticket behind = nullptr);

  /// Both throw the first failure of any of the convoy's transfers.
  void wait(const Ticket& ticket);
  void wait_for_all();

 private:
  friend class Crew;

  Crew& crew_;
  Index bytes_sent_ = 0;
  // All guarded by the crew's mutex.
  std::exception_ptr failure_;
  int threads_at_work_ = 0;
  bool watching_ = false;  ///< A thread is blocked on one of its events. They come in order, so one is enough.
};

/// One transfer, and the wait for it.
void move_now(const Transfer& transfer);

}  // namespace anygemm::engine
