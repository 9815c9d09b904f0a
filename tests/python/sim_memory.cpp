// Memory and streams of the simulator, for ctypes. A null stream is the default one.
#include <dlfcn.h>

#include "anygemm/export.h"
#include "core/device.hpp"
#include "core/loader.hpp"
#include "sim/control.hpp"

namespace {

using namespace anygemm;

template <class Result>
Result& entry(const char* name) {
  void* simulator = dlopen(listed_plugins().front().c_str(), RTLD_NOW);
  return *reinterpret_cast<Result* (*)()>(dlsym(simulator, name))();
}

std::unique_ptr<Device> device_at(int gpu) { return entry<Backend>(kBackendEntry).open(gpu); }

}  // namespace

extern "C" {

/// It is never freed.
ANYGEMM_API void* sim_allocate(int gpu, Index bytes) {
  return device_at(gpu)->allocate(Memory::device, bytes).release();
}

ANYGEMM_API void* sim_allocate_managed(Index bytes) { return device_at(0)->allocate(Memory::managed, bytes).release(); }

ANYGEMM_API void* sim_create_stream(int gpu) { return entry<sim::Control>(sim::kControlEntry).create_stream(gpu); }

ANYGEMM_API void sim_copy(int gpu, void* stream, void* to, const void* from, Index bytes) {
  device_at(gpu)->open_queue(stream)->copy({to, from, bytes});
}

ANYGEMM_API void sim_finish(int gpu, void* stream) { device_at(gpu)->open_queue(stream)->finish(); }

ANYGEMM_API void sim_default_follows(int gpu, void* stream) {
  device_at(gpu)->open_queue(nullptr)->wait(*device_at(gpu)->open_queue(stream)->record());
}

ANYGEMM_API Index sim_count_finishes() { return entry<sim::Control>(sim::kControlEntry).count(sim::Operation::finish); }

}  // extern "C"
