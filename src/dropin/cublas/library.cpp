#include "dropin/cublas/library.hpp"

#include <dlfcn.h>
#include <link.h>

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

/// The landmark of the first cuBLAS that the program has searched by name.
std::atomic<void*> looked_up = nullptr;

/// The library or program that holds `address`. It then stays loaded.
void* library_at(const void* address) {
  Dl_info unused{};
  void* entry = nullptr;
  if (dladdr1(address, &unused, &entry, RTLD_DL_LINKMAP) == 0) return nullptr;
  return dlopen(static_cast<const link_map*>(entry)->l_name, RTLD_LAZY | RTLD_NOLOAD);
}

/// The landmark of the cuBLAS that the code at `caller` is linked against, or null.
void* linked_by(const void* caller) {
  void* library = library_at(caller);
  if (library == nullptr) return nullptr;
  void* landmark = plain_dlsym()(library, kLandmark);
  dlclose(library);
  return landmark;
}

void* landmark_for(const void* caller) {
  void* landmark = linked_by(caller);
  if (landmark == nullptr) landmark = looked_up;
  if (landmark == nullptr) landmark = plain_dlsym()(RTLD_DEFAULT, kLandmark);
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

const Target& target_of(const Entry& entry) {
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

void* stand_in_for(void* library, const char* name, void* routine, const void* caller) noexcept {
  void* ours = plain_dlsym()(library_at(&looked_up), name);
  void* landmark = plain_dlsym()(library, kLandmark);
  const void* linked = linked_by(caller);
  dlerror();  // The caller's lookup succeeded.
  if (linked != nullptr && linked != landmark) return routine;
  void* served = nullptr;
  const bool is_served =
      landmark != nullptr && (looked_up.compare_exchange_strong(served, landmark) || served == landmark);
  return is_served && ours != nullptr ? ours : routine;
}

}  // namespace anygemm::dropin::cublas
