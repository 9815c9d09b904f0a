#include "dropin/cublas/library.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "cpu/loaded_blas.hpp"

namespace anygemm::dropin::cublas {
namespace {

/// Every cuBLAS has it, and we do not.
constexpr const char* kLandmark = "cublasCreate_v2";

/// The landmark of the cuBLAS in whose place `dlsym` has handed out our routines.
std::atomic<void*> looked_up = nullptr;

/// The library that holds `address`. It then stays loaded.
void* library_at(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) == 0 ? nullptr : dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

void* landmark_for(const void* caller) {
  void* landmark = nullptr;
  if (void* library = library_at(caller)) {
    landmark = plain_dlsym()(library, kLandmark);
    dlclose(library);
  }
  if (landmark == nullptr) landmark = looked_up;
  return landmark == nullptr ? cpu::find_loaded(kLandmark) : landmark;
}

Target find_target(const Entry& entry) {
  void* library = library_at(landmark_for(entry.caller));
  const auto symbol = [&](const char* name) { return library == nullptr ? nullptr : plain_dlsym()(library, name); };
  const Target target{symbol(entry.name), symbol("cublasGetStream_v2"), symbol("cublasGetPointerMode_v2"),
                      symbol("cublasGetMathMode"), symbol("cublasGetSmCountTarget")};
  if (target.routine != nullptr) return target;
  static_cast<void>(
      std::fprintf(stderr, "anygemm: the program calls %s, but has loaded no cuBLAS with it\n", entry.name));
  std::_Exit(127);
}

}  // namespace

const Target& target_of(const Entry& entry) noexcept {
  // Never destroyed, since calls may come from the application's destructors.
  static auto& targets = *new std::map<std::pair<const void*, const void*>, Target>;
  static std::mutex mutex;
  const std::pair<const void*, const void*> key{entry.name, entry.caller};
  std::unique_lock lock(mutex);
  if (const auto known = targets.find(key); known != targets.end()) return known->second;
  lock.unlock();  // Another thread may hold the loader's lock and want ours.
  const Target target = find_target(entry);
  lock.lock();
  return targets.try_emplace(key, target).first->second;
}

void* stand_in_for(void* library, const char* name, void* routine) noexcept {
  void* ours = plain_dlsym()(library_at(&looked_up), name);
  void* landmark = plain_dlsym()(library, kLandmark);
  dlerror();  // The caller's lookup succeeded.
  if (ours == nullptr || landmark == nullptr) return routine;
  void* served = nullptr;
  return looked_up.compare_exchange_strong(served, landmark) || served == landmark ? ours : routine;
}

}  // namespace anygemm::dropin::cublas
