#include "engine/registry.hpp"

#include <pthread.h>

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "anygemm/error.hpp"
#include "core/driver.hpp"
#include "core/loader.hpp"
#include "core/storage.hpp"
#include "cpu/cpu_device.hpp"
#include "engine/plugin.hpp"

namespace anygemm::engine {
namespace {

std::atomic<bool> backend_loaded = false;
std::atomic<bool> lost_to_fork = false;
std::atomic<Station*> current_cpu = nullptr;

class Gpus {
 public:
  static Gpus& instance() {
    static auto* const gpus = new Gpus;
    return *gpus;
  }

  [[nodiscard]] Backend* backend() const { return backend_; }

  const Inventory& inventory() {
    std::call_once(listed_, [this] {
      try {
        if (backend_ != nullptr) inventory_.devices = backend_->devices();
      } catch (const Error& error) {
        inventory_.notes.emplace_back(error.what());
      }
    });
    return inventory_;
  }

  Station& station(int index, int twin) {
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<Station>& station = stations_[{index, twin}];
    if (!station) station = std::make_unique<Station>(backend_->open(index), twin == 0);
    return *station;
  }

 private:
  Gpus() : backend_(load_backend(inventory_.notes)) {
    backend_loaded = backend_ != nullptr;
    if (backend_loaded) pthread_atfork(nullptr, nullptr, [] { lost_to_fork = true; });
  }

  Inventory inventory_;
  Backend* backend_;
  std::once_flag listed_;
  std::mutex mutex_;
  std::map<std::pair<int, int>, std::unique_ptr<Station>> stations_;
};

}  // namespace

Inventory list_devices() {
  Inventory result = lost_to_fork ? Inventory{.notes = {std::string(kForkNote)}} : Gpus::instance().inventory();
  result.devices.push_back(cpu_station().device().info());
  return result;
}

Station& cpu_station() {
  // No lock, which a fork could leave held for ever.
  Station* station = current_cpu;
  if (station != nullptr) return *station;
  auto fresh = std::make_unique<Station>(cpu::open_device(), false);
  return current_cpu.compare_exchange_strong(station, fresh.get()) ? *fresh.release() : *station;
}

Station& gpu_station(int index, int twin) { return Gpus::instance().station(index, twin); }

Location locate(const Matrix& x) {
  if (x.data == nullptr || lost_to_fork || !gpu_driver_loaded()) return {};
  if (!backend_loaded && driver_disowns(x.data)) return {};
  Backend* backend = Gpus::instance().backend();
  return backend == nullptr ? Location{} : backend->locate(x.data, span_bytes(x));
}

void follow_default_streams(std::initializer_list<Location> places, const Station& worker, const Station& home) {
  int followed = -1;
  for (const Location place : places) {
    if (place.memory == Memory::pageable) continue;
    const Location owner = place.on_host() ? home.location() : place;
    if (owner.on_host() || (!worker.worker().is_cpu && owner.device == worker.location().device)) continue;
    if (std::exchange(followed, owner.device) != owner.device)
      gpu_station(owner.device).device().open_queue({})->finish();
  }
}

bool gpus_lost_to_fork() { return lost_to_fork; }

}  // namespace anygemm::engine
