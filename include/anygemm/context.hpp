#pragma once

#include <memory>
#include <string>
#include <vector>

#include "anygemm/device_info.hpp"
#include "anygemm/export.h"
#include "anygemm/options.hpp"

namespace anygemm {

namespace engine {
class Engine;
}

/// A device and the settings to use it with. Copies share one state, and any number of threads may use it at once.
class ANYGEMM_API Context {
 public:
  /// Throws `Error` on a bad setting, or a selector that matches no device.
  explicit Context(const Options& options = {});
  explicit Context(const std::string& devices) : Context(Options{.devices = devices}) {}

  [[nodiscard]] const DeviceInfo& device() const;

  /// For anygemm's own tools; not a stable interface.
  [[nodiscard]] engine::Engine& engine() const { return *engine_; }

 private:
  std::shared_ptr<engine::Engine> engine_;
};

struct Inventory {
  std::vector<DeviceInfo> devices;  ///< The GPUs by index, then the CPU.
  std::vector<std::string> notes;   ///< Why a GPU back end offers nothing.
};

ANYGEMM_API Inventory inventory();

ANYGEMM_API const char* version();

}  // namespace anygemm
