// What each card sustains: the cost model's table.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "anygemm/device_info.hpp"

namespace anygemm::plan {

/// Sustained rates a second, with a multiply-add as two operations.
struct Rates {
  double fp64 = 0;
  double fp32 = 0;
  double own_int8 = 0;     ///< Our byte kernel; 0 where the card has none.
  double vendor_int8 = 0;  ///< 0 where the residue route is not offered.
  double memory = 0;       ///< Bytes read plus bytes written.
  double staging = 0;      ///< Bytes between the caller's memory and the device.
  int processors = 1;
};

Rates rates_of(const DeviceInfo& device);

/// Cards that a plan can be made for without having one, from their data sheets. Names match in any case.
std::vector<std::string> known_cards();
std::optional<DeviceInfo> known_card(std::string_view name);

}  // namespace anygemm::plan
