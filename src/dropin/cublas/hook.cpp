// Some programs, recent CuPy among them, open cuBLAS and look its routines up by name, which no preload reaches.
#include <dlfcn.h>

#include <atomic>
#include <cstring>
#include <initializer_list>

#include "anygemm/export.h"
#include "dropin/cublas/library.hpp"

namespace anygemm::dropin::cublas {

Dlsym* plain_dlsym() noexcept {
  // No guarded static: allocators and sanitizers come here before anything is initialised.
  constinit static std::atomic<void*> found = nullptr;
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"}) {
    if (found == nullptr) found = dlvsym(RTLD_NEXT, "dlsym", version);
  }
  return reinterpret_cast<Dlsym*>(found.load());
}

}  // namespace anygemm::dropin::cublas

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" ANYGEMM_API void* dlsym(void* library, const char* name) noexcept {
  using namespace anygemm::dropin::cublas;
  if (library == RTLD_NEXT || library == RTLD_DEFAULT || std::strncmp(name, "cublas", 6) != 0) {
    // The answer depends on the return address, so this must be a jump. The build sees to that.
    return plain_dlsym()(library, name);
  }
  void* routine = plain_dlsym()(library, name);
  return routine == nullptr ? nullptr : stand_in_for(library, name, routine, __builtin_return_address(0));
}
