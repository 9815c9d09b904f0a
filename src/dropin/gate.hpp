// Which calls on host arrays are worth a GPU, and when it is worth starting one.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "dropin/call.hpp"
#include "dropin/once.hpp"
#include "plan/offload.hpp"
#include "plan/rates.hpp"

namespace anygemm::dropin {

struct Ruling {
  const char* why_not = nullptr;  ///< Null if the call goes to the engine.
  anygemm_offload offload = ANYGEMM_OFFLOAD_UNSET;
};

/// Safe to use from many threads, and without locks.
class ANYGEMM_API Gate {
 public:
  Gate();

  /// Whether the engine must run even the calls that stay on the CPU, to check them.
  [[nodiscard]] bool verifies() const { return verifies_; }

  /// Why `call` need not be weighed; null if it must. It only reads, so threads do not contend.
  [[nodiscard]] const char* turns_away(const Call& call, Memory kind = Memory::pageable) const {
    if (const char* why = closed_because_.load(std::memory_order_relaxed)) return why;
    return !always_ && slowest_seconds(call, kind) < plan::kLeastOffloadSeconds ? kTooSmall : nullptr;
  }

  /// Starts the GPU if the time has come.
  Ruling rule(const Call& call, Memory kind = Memory::pageable);
  /// Takes note that the CPU needed `seconds` for `call`.
  void learn(const Call& call, double seconds, Memory kind = Memory::pageable);

 private:
  static constexpr const char* kTooSmall = "it is too small to gain from a GPU";

  /// How many times longer than the model's the CPU's calls of one kind and size take. The application's BLAS may
  /// have one thread, or be the reference. Two calls in a row must agree, since any one can be held up.
  class Slowness {
   public:
    [[nodiscard]] double get() const;
    void note(double ratio);
    /// Counts a call that left the CPU on its account. Ever more rarely, it then forgets what it knew.
    void wear();

   private:
    std::atomic<std::uint32_t> uses_ = 0;
    std::atomic<double> latest_ = 0;
    std::atomic<double> confirmed_ = 0;
  };

  /// What not even the reference BLAS exceeds by much, at a nanosecond for each real multiply-add. Managed memory may
  /// first have to come from a GPU.
  static double slowest_seconds(const Call& call, Memory kind) {
    return call.volume() * 1e-9 + (kind == Memory::managed ? 1e-3 : 0);
  }

  Slowness& slowness_of(const Call& call, Memory kind, double model_seconds);
  /// The rates of the GPU that was started, which this does on first use. Empty if there is none.
  const std::optional<plan::Rates>& started_gpu();

  std::atomic<const char*> closed_because_ = nullptr;
  bool always_ = false;
  bool verifies_ = false;
  int ranks_on_node_ = 1;
  plan::Rates cpu_;
  plan::Rates likely_gpu_;  ///< Until one is started.
  Once<std::optional<plan::Rates>> gpu_;

  /// By whether the memory is managed, routine, type and the binary exponent of the model's microseconds.
  std::array<std::array<std::array<std::array<Slowness, 24>, 4>, 5>, 2> slowness_;
  std::atomic<double> missed_gain_ = 0;  ///< What a GPU would have saved so far, in seconds.
};

}  // namespace anygemm::dropin
