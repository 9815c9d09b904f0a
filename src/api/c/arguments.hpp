// A C caller's arguments as C++ ones. A bad one is an `Error` that calls it by `name`.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <string_view>

#include "anygemm/anygemm.h"
#include "anygemm/call.hpp"
#include "anygemm/error.hpp"
#include "anygemm/matrix.hpp"

namespace anygemm::c_api {

template <class T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) throw Error(Status::invalid_argument, std::string(name) + " is a null pointer");
  return *pointer;
}

/// `field` is also the name of its type, after "anygemm_".
ANYGEMM_API void check_enumerator(std::int32_t value, std::int32_t first, std::int32_t last, std::string_view field,
                                  std::string_view name);

constexpr std::complex<double> scalar_of(anygemm_scalar x) { return {x.re, x.im}; }
constexpr bool transposes(anygemm_op op) { return op == ANYGEMM_TRANS || op == ANYGEMM_CONJ_TRANS; }

/// With its op applied. Refuses a generator.
ANYGEMM_API Matrix matrix_of(const anygemm_matrix* pointer, std::string_view name);

/// `given` may be null, and must outlive the result.
CallOptions call_of(const anygemm_call_options* given);

/// `report` may be null.
ANYGEMM_API void deliver(const Report& done, anygemm_report* report);

}  // namespace anygemm::c_api
