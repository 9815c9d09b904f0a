// Finding a BLAS among the libraries that the process has loaded.
#pragma once

namespace anygemm::cpu {

/// A library that defines this symbol only stands in for a BLAS, and is passed over.
inline constexpr const char* kStandInMark = "anygemm_stands_in";

/// The first definition of `name` in load order, from the stand-in on if there is one, local scopes included; null if
/// there is none. Its library then stays loaded.
void* find_loaded(const char* name);

/// Whether the shared library that holds `address` defines `name` too.
bool is_defined_beside(const char* name, const void* address);

}  // namespace anygemm::cpu
