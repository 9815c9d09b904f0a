// Finding a BLAS among the libraries that the process has loaded.
#pragma once

namespace anygemm::cpu {

/// A library that defines this symbol only stands in for a BLAS, and is passed over.
inline constexpr const char* kStandInMark = "anygemm_stands_in";

/// The first definition of `name` in load order, local scopes included; null if there is none. Its library then stays
/// loaded.
void* find_loaded(const char* name);

}  // namespace anygemm::cpu
