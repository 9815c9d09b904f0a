#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "anygemm/device_info.hpp"
#include "anygemm/export.h"
#include "anygemm/options.hpp"

namespace anygemm {

namespace engine {
class Engine;
}

/// Devices and the settings to use them with. Copies share one state, and any number of threads may use it at once.
class ANYGEMM_API Context {
 public:
  /// Throws `Error` on a bad setting, or a selector that matches no device.
  explicit Context(const Options& options = {});
  /// A template, so that a braced list always means `Options`.
  template <std::convertible_to<std::string_view> Selector>
  explicit Context(const Selector& devices) : Context(Options{.devices = std::string(std::string_view(devices))}) {}

  /// The CPU alone, or the chosen GPUs.
  [[nodiscard]] std::vector<DeviceInfo> devices() const;
  /// The first of them. It holds this context's regions and runs its calls on a stream.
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

/// The bytes of matrices that this process has had anygemm copy to, from and between GPUs.
ANYGEMM_API std::int64_t bytes_moved();

ANYGEMM_API const char* version();

}  // namespace anygemm
