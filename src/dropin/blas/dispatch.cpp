#include "dropin/blas/dispatch.hpp"

#include <chrono>

#include "dropin/blas/gate.hpp"
#include "dropin/gateway.hpp"
#include "dropin/once.hpp"

namespace anygemm::dropin::blas {
namespace {

/// A BLAS may call its own exported names, as Netlib's CBLAS does. Such a call has been counted already.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool inside_own_blas = false;

struct InsideOwnBlas {
  InsideOwnBlas() { inside_own_blas = true; }
  InsideOwnBlas(const InsideOwnBlas&) = delete;
  InsideOwnBlas& operator=(const InsideOwnBlas&) = delete;
  ~InsideOwnBlas() { inside_own_blas = false; }
};

void pass_on(const Call& call, OwnRoutine own, const char* why) {
  const InsideOwnBlas inside;
  const Passing passing(Interface::blas, call, why);
  own();
}

void run_on_cpu(const Gate& gate, const Call& call, OwnRoutine own, const char* why) {
  if (!own.exists() || gate.verifies()) [[unlikely]] {
    why = serve(Interface::blas, call, {.offload = ANYGEMM_OFFLOAD_NEVER, .last_resort = !own.exists()});
    if (why == nullptr) return;
  }
  pass_on(call, own, why);
}

[[gnu::noinline]] void weigh_and_run(Gate& gate, const Call& call, OwnRoutine own) {
  const Ruling ruling = gate.rule(call);
  const char* why = ruling.why_not;
  if (why == nullptr) why = serve(Interface::blas, call, {.offload = ruling.offload});
  if (why == nullptr) return;
  const auto start = std::chrono::steady_clock::now();
  run_on_cpu(gate, call, own, why);
  gate.learn(call, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

constinit Once<Gate> process_gate;

}  // namespace

void dispatch(const Call& call, OwnRoutine own) {
  if (own.exists() && (inside_own_blas || inside_engine())) return own();
  if (const int gpu = gpu_holding(call); gpu != kOnHost) [[unlikely]] {
    serve(Interface::blas, call, {.device = gpu, .last_resort = true});
    return;
  }
  Gate& gate = process_gate.get([] { return Gate(); });
  const char* why = gate.turns_away(call);
  why != nullptr ? run_on_cpu(gate, call, own, why) : weigh_and_run(gate, call, own);
}

}  // namespace anygemm::dropin::blas
