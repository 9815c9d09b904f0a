// The drop-ins' way to the engine. libanygemm.so is loaded on first need, into a local scope.
#pragma once

#include <optional>
#include <string>

#include "anygemm/location.hpp"
#include "dropin/call.hpp"
#include "dropin/ledger.hpp"

namespace anygemm::dropin {

/// Whether this thread is inside `serve`. What arrives then is the engine's own call, and must be passed on uncounted.
[[gnu::tls_model("initial-exec")]] ANYGEMM_API extern constinit thread_local bool inside_engine;

/// Runs a call that a `Call` only outlines.
class Runner {
 public:
  virtual anygemm_status run(const anygemm_context* context, anygemm_report* report) const = 0;

 protected:
  ~Runner() = default;
};

inline constexpr std::size_t kMostGpus = 256;

struct Venue {
  std::optional<int> device = {};    ///< The index of the GPU to use, whatever ANYGEMM_DEVICES and ANYGEMM_OFFLOAD say.
  std::optional<void*> stream = {};  ///< Of that device.
  /// Without a `device`, it overrides ANYGEMM_OFFLOAD. NEVER loads no GPU library.
  anygemm_offload offload = ANYGEMM_OFFLOAD_UNSET;
  bool last_resort = false;  ///< Nobody else can run the call, so any failure ends the process.
  bool has_status = false;   ///< The routine can tell the program of a failure.
  const Runner* runner = nullptr;
};

ANYGEMM_API extern const char* const kFailed;

/// Runs `call` in the engine and notes it in the ledger. Returns null when it is done; or else why it is not, in words
/// that never expire, and then the result is untouched and the caller passes the call on. A failure that may have
/// spoilt the result prints its message. It returns `kFailed` if the venue `has_status`, and else ends the process.
ANYGEMM_API const char* serve(Interface interface, const Call& call, const Venue& venue = {}) noexcept;

/// Makes the context for `venue`. Returns why `serve` would not even try a call there, or null.
ANYGEMM_API const char* why_unready(const Venue& venue) noexcept;

/// Whether a call has been served on a GPU, whose start is then paid for.
ANYGEMM_API bool has_used_gpu() noexcept;

/// Whether `whereabouts` can find anything but pageable memory. It costs a few nanoseconds.
ANYGEMM_API bool may_meet_gpu_memory() noexcept;

/// Whether it is plain without asking the driver that these are pageable. `b` may be null.
ANYGEMM_API bool are_surely_on_host(const void* a, const void* b, const void* c) noexcept;

inline constexpr int kOnHost = -1;

struct Whereabouts {
  /// The GPU in whose own memory an operand lies, or on which a region holds one; the result's comes first.
  /// `kOnHost` if the host can reach them all: an `optional` would stall the return.
  int gpu = kOnHost;
  Memory host_kind = Memory::pageable;  ///< Then pageable if any operand is; or else managed if any is.
};

/// It loads no GPU driver.
ANYGEMM_API Whereabouts whereabouts(const Call& call) noexcept;

/// Starts the GPUs that the settings choose, and describes the first. Empty if there is none to use.
ANYGEMM_API std::optional<anygemm_device_info> start_gpu() noexcept;

/// Describes the GPU `index` without starting it. Empty if the engine cannot use it.
ANYGEMM_API std::optional<anygemm_device_info> describe_gpu(int index) noexcept;

/// Whether every operand of `call` is in the own memory of the GPU `index`, which `describe_gpu` has found.
ANYGEMM_API bool all_on_gpu(const Call& call, int index) noexcept;

/// For an error that every call would meet, such as a bad setting: only the process's first is printed and noted.
ANYGEMM_API void complain_once(anygemm_status status, const char* message) noexcept;

/// Prints and notes `message`, and ends the process with status 1.
[[noreturn]] ANYGEMM_API void give_up(anygemm_status status, const std::string& message);

}  // namespace anygemm::dropin
