// Sending a valid call to the engine, or on to the application's own BLAS.
#pragma once

#include "dropin/call.hpp"
#include "dropin/gate.hpp"
#include "dropin/gateway.hpp"
#include "dropin/once.hpp"
#include "dropin/passing.hpp"

namespace anygemm::dropin::blas {

/// A reference to a function that calls the application's routine with the arguments as they came, or to none.
class OwnRoutine {
 public:
  template <class Function>
  explicit OwnRoutine(const Function* function)
      : function_(function), call_([](const void* erased) { (*static_cast<const Function*>(erased))(); }) {}

  [[nodiscard]] bool exists() const { return function_ != nullptr; }
  void operator()() const { call_(function_); }

 private:
  const void* function_;
  void (*call_)(const void*);
};

struct Policy {
  Gate gate;
  bool dry_run = is_dry_run();
  /// Whether even a call that the gate turns away needs more than its sizes read.
  bool reads_all = dry_run || keeps_ledger() || gate.verifies();
};

inline Policy& process_policy() {
  static constinit Once<Policy> policy;
  return policy.get([] { return Policy(); });
}

/// A BLAS may call its own exported names, as Netlib's CBLAS does.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool inside_own_blas = false;

struct InsideOwnBlas {
  InsideOwnBlas() { inside_own_blas = true; }
  InsideOwnBlas(const InsideOwnBlas&) = delete;
  InsideOwnBlas& operator=(const InsideOwnBlas&) = delete;
  ~InsideOwnBlas() { inside_own_blas = false; }
};

/// Whether what arrives on this thread is part of a call that has been counted already.
inline bool is_nested() { return inside_own_blas || inside_engine; }

/// Returns the ledger's line if any later call like this one on host arrays may be counted there and passed on.
Line* dispatch(const Call& call, OwnRoutine own);

}  // namespace anygemm::dropin::blas
