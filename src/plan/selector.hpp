// Choosing devices by what they are.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "anygemm/device_info.hpp"

namespace anygemm::plan {

enum class Wanted { best, cpu, gpu };

/// What kind of device `selector` asks for, so that "cpu" need not start a GPU driver. Throws `Error` on bad syntax.
Wanted wanted_by(std::string_view selector);

struct Selection {
  std::vector<DeviceInfo> devices;
  int turns = 1;  ///< Ranks this far apart get the same devices.
};

/// The devices that `selector` names, never none: those listed by index, UUID or PCI address in their order, or else
/// the one match that is strongest in FP64. A node's ranks take turns among equally strong ones. If nothing matches,
/// the `Error` lists `devices` and `notes`.
Selection select_devices(std::string_view selector, std::span<const DeviceInfo> devices,
                         std::span<const std::string> notes, int local_rank = 0);

/// Such as "gpu:0 (NVIDIA H200)".
std::string label_of(const DeviceInfo& device);

}  // namespace anygemm::plan
