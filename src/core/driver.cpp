#include "core/driver.hpp"

#include <dlfcn.h>

#include <atomic>

#include "core/loader.hpp"

namespace anygemm {

bool driver_disowns(const void* address) {
  static constinit std::atomic<void*> found = nullptr;
  if (found == nullptr) {
    void* driver = listed_plugins().empty() ? dlopen(kCudaDriver, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    found = driver == nullptr ? nullptr : dlsym(driver, "cuPointerGetAttributes");
    if (found == nullptr) return false;
  }
  constexpr int kMemoryType = 2;
  unsigned type = 0;
  void* answer = &type;
  const int status = reinterpret_cast<int (*)(unsigned, const int*, void**, const void*)>(found.load())(
      1, &kMemoryType, &answer, address);
  return driver_is_idle(status) || (status == 0 && type == 0);
}

}  // namespace anygemm
