// What each card sustains: the cost model's table.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "anygemm/device_info.hpp"

namespace anygemm::plan {

inline constexpr double kPcie5BytesPerSecond = 52e9;
/// Between pageable and pinned memory, however many threads copy.
inline constexpr double kMostHostCopy = 46e9;

/// Sustained rates a second, with a multiply-add as two operations.
struct Rates {
  double fp64 = 0;
  double fp32 = 0;
  double narrow = 0;           ///< The least of a GPU with 16-bit and 8-bit inputs.
  double own_int8 = 0;         ///< Our byte kernel; 0 where the card has none.
  double vendor_int8 = 0;      ///< 0 where the residue route is not offered.
  double memory = 0;           ///< Bytes read plus bytes written.
  double memory_at_limit = 0;  ///< The same, between byte products that hold the card at its power limit.
  double link = 0;             ///< Bytes between pinned memory and the device, one way.
  double host_copy = 0;        ///< Bytes that the host's threads copy between pageable and pinned memory.
  int processors = 1;
  bool is_cpu = false;
  bool is_hopper = false;  ///< It has clusters, and the skinny route was measured on it.

  bool operator==(const Rates&) const = default;
};

Rates rates_of(const DeviceInfo& device);

/// Cards that a plan can be made for without having one, from their data sheets. Names match in any case.
std::vector<std::string> known_cards();
std::optional<DeviceInfo> known_card(std::string_view name);

}  // namespace anygemm::plan
