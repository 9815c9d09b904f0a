// Sending a valid call to the engine, or on to the application's own BLAS.
#pragma once

#include "dropin/call.hpp"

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

void dispatch(const Call& call, OwnRoutine own);

}  // namespace anygemm::dropin::blas
