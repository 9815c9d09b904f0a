// Counting calls. It is inline, since a small call has no time to store its arguments for another library.
#pragma once

#include <algorithm>
#include <cstdint>

#include "dropin/ledger_book.hpp"

namespace anygemm::dropin {

/// After so many short calls of a line, one in so many is timed. A prime does not fall in step with a program's loops.
inline constexpr std::int64_t kSamplingPeriod = 127;

/// How many calls the time of a line's latest one stands for; 0 if it is not timed.
inline std::int64_t weight_of_latest(const Line& line) {
  const std::int64_t calls = line.calls.get();
  if (line.is_long || calls <= kSamplingPeriod) return 1;
  return calls % kSamplingPeriod == 0 ? kSamplingPeriod : 0;
}

inline bool reads_c(const Call& call) {
  return call.routine == Routine::trsm || call.beta.re != 0 || call.beta.im != 0;
}

[[gnu::always_inline]] inline Line& count(Page& page, Interface interface, const Call& call, const char* why,
                                          anygemm_route route = ANYGEMM_ROUTE_UNSET, int gpus = 0) {
  const Kind kind{.interface = interface,
                  .routine = call.routine,
                  .type = static_cast<std::uint8_t>(call.a.type),
                  .route = static_cast<std::uint8_t>(route),
                  .gpus = static_cast<std::uint16_t>(gpus),
                  .reads_c = reads_c(call),
                  .grain = Grain::exact};
  const Shape shape{call.c.rows, call.c.cols, call.depth(), std::max<std::int64_t>(call.c.batch, 1)};
  Line& line = page.line_for({kind, shape, why});
  line.calls.add(1);
  if (sums_volume(line.key.kind)) [[unlikely]]
    line.volume.add(shape.volume() * call.share);
  return line;
}

/// Counts a call that goes to the application's own library, which runs during this object's life. It costs a few
/// nanoseconds, since only a sample of the short calls of a shape is timed. `why` must never expire.
class ANYGEMM_API Passing {
 public:
  Passing(Interface interface, const Call& call, const char* why) noexcept {
    Page* page = own_page();
    if (page == nullptr) return;
    Line& line = count(*page, interface, call, why);
    if (weight_of_latest(line) != 0) [[unlikely]]
      start(line);
  }
  Passing(const Passing&) = delete;
  Passing& operator=(const Passing&) = delete;
  ~Passing() {
    if (line_ != nullptr) stop();
  }

 private:
  void start(Line& line) noexcept;
  void stop() noexcept;

  Line* line_ = nullptr;  ///< Set if this call is timed.
  std::int64_t start_ = 0;
};

}  // namespace anygemm::dropin
