#include "dropin/blas/dispatch.hpp"

#include <chrono>

namespace anygemm::dropin::blas {
namespace {

Line* run_on_cpu(const Gate& gate, const Call& call, OwnRoutine own, const char* why) {
  if (!own.exists() || gate.verifies()) [[unlikely]] {
    why = serve(Interface::blas, call, {.offload = ANYGEMM_OFFLOAD_NEVER, .last_resort = !own.exists()});
    if (why == nullptr) return nullptr;
  }
  const InsideOwnBlas inside;
  const Passing passing(Interface::blas, call, why);
  own();
  return gate.verifies() ? nullptr : passing.line();
}

[[gnu::noinline]] void weigh_and_run(Gate& gate, const Call& call, Memory kind, OwnRoutine own) {
  const Ruling ruling = gate.rule(call, kind);
  const char* why = ruling.why_not;
  if (why == nullptr) why = serve(Interface::blas, call, {.offload = ruling.offload});
  if (why == nullptr) return;
  const auto start = std::chrono::steady_clock::now();
  run_on_cpu(gate, call, own, why);
  gate.learn(call, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), kind);
}

}  // namespace

Line* dispatch(const Call& call, OwnRoutine own) {
  if (own.exists() && is_nested()) {
    own();
    return nullptr;
  }
  const auto [gpu, kind] = whereabouts(call);
  if (gpu != kOnHost) [[unlikely]] {
    serve(Interface::blas, call, {.device = gpu, .last_resort = true});
    return nullptr;
  }
  if (process_policy().dry_run) note_dry_run(call);
  Gate& gate = process_policy().gate;
  if (const char* why = gate.turns_away(call, kind)) return run_on_cpu(gate, call, own, why);
  weigh_and_run(gate, call, kind, own);
  return nullptr;
}

}  // namespace anygemm::dropin::blas
