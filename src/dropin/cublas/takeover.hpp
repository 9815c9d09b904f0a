#pragma once

#include <optional>

#include "dropin/cublas/library.hpp"
#include "dropin/cublas/requests.hpp"
#include "dropin/gateway.hpp"
#include "dropin/passing.hpp"

/// For use in an exported routine.
#define ANYGEMM_ENTRY \
  (::anygemm::dropin::cublas::Entry{static_cast<const char*>(__func__), __builtin_return_address(0)})

namespace anygemm::dropin::cublas {

/// Has the engine queue the request on its handle's stream, if that gains. Returns as `serve` does.
const char* take_over(const Request& request, const Target& target);

/// The legacy interface has one stream for the process.
void set_legacy_stream(void* stream) noexcept;

/// Serves `request`, or passes on the call with `arguments`. Their types are exactly those of the routine.
template <class Result = cublasStatus_t, class... Arguments>
Result stand_in(const Entry& entry, const MaybeRequest& request, Arguments... arguments) {
  const Target& target = target_of(entry);
  std::optional<Passing> passing;
  if (request && !inside_engine) {
    const char* why = take_over(*request, target);
    if (why == nullptr) return static_cast<Result>(CUBLAS_STATUS_SUCCESS);
    if (why == kFailed) return static_cast<Result>(CUBLAS_STATUS_EXECUTION_FAILED);
    if (keeps_ledger()) passing.emplace(Interface::cublas, request->call, why);
  }
  return reinterpret_cast<Result (*)(Arguments...)>(target.routine)(arguments...);
}

}  // namespace anygemm::dropin::cublas
