#include "plan/rates.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/amd.hpp"
#include "core/text.hpp"
#include "plan/cpu_cost.hpp"

namespace anygemm::plan {
namespace {

/// Peak operations a clock on one multiprocessor, from the data sheets; tensor cores count where they serve.
struct Chip {
  int architecture;
  std::string_view name;  ///< Set where cards of one architecture differ.
  double fp64;
  double fp32;
  double int8;
};

// The first match counts.
constexpr std::array kChips = {
    Chip{80, "", 128, 128, 4096}, Chip{86, "", 4, 256, 2048},     Chip{87, "", 4, 256, 4096},
    Chip{89, "", 4, 256, 2048},   Chip{90, "H800", 4, 256, 8192}, Chip{90, "H20", 6, 256, 1900},
    Chip{90, "", 256, 256, 8192}, Chip{100, "", 128, 256, 16384}, Chip{103, "", 4, 256, 512},
    Chip{120, "", 4, 256, 2048},  Chip{121, "", 4, 256, 2048},
};

// A compute unit of the MI100, MI200, MI300 and MI350 series. The residue route has no kernels for them.
constexpr std::array kAmdChips = {Chip{0x908, "", 64, 256, 0},  Chip{0x90a, "", 256, 256, 0},
                                  Chip{0x940, "", 256, 256, 0}, Chip{0x941, "", 256, 256, 0},
                                  Chip{0x942, "", 256, 256, 0}, Chip{0x950, "", 128, 256, 0}};
constexpr Chip kRadeonChip{0, "", 4, 128, 0};
constexpr double kAmdFloatShare = 0.6;  ///< Assumed, not measured.

// Shares of the peak at the boost clock that an H100 sustains at its power limit.
constexpr double kFloatShare = 0.79;
constexpr double kOwnInt8Share = 0.84;  // If memory took no power.
constexpr double kVendorInt8Share = 0.53;
constexpr double kMemoryShare = 0.85;
/// An H200's faster memory gains it little here.
constexpr double kMostMemoryAtLimit = 3e12;

struct Card {
  std::string_view name;
  int architecture;
  int processors;
  double gigahertz;
  int gibibytes;
  double terabytes_per_second;
  int fp32_to_fp64_ratio;
  std::string_view backend = "cuda";
};

constexpr std::array kCards = {
    Card{"A100", 80, 108, 1.41, 80, 2.04, 2},
    Card{"H100", 90, 132, 1.98, 80, 3.35, 2},
    Card{"H200", 90, 132, 1.98, 140, 4.8, 2},
    Card{"B200", 100, 148, 1.965, 179, 8.0, 2},
    Card{"L40S", 89, 142, 2.52, 45, 0.864, 64},
    Card{"RTX4090", 89, 128, 2.52, 24, 1.008, 64},
    Card{"MI250X", 0x90a, 110, 1.7, 64, 1.638, 0, kAmdBackend},  // One of its two dies, which HIP lists as two GPUs.
    Card{"MI300A", 0x942, 228, 2.1, 128, 5.3, 0, kAmdBackend},
    Card{"MI300X", 0x942, 304, 2.1, 192, 5.3, 0, kAmdBackend},
};

/// "H20" is a word of "NVIDIA H20-3e", but not of "NVIDIA H200".
bool has_word(std::string_view text, std::string_view word) {
  const std::size_t at = text.find(word);
  if (at == std::string_view::npos) return false;
  const std::size_t end = at + word.size();
  return end == text.size() || std::isdigit(static_cast<unsigned char>(text[end])) == 0;
}

Chip chip_of(const DeviceInfo& device) {
  if (is_amd(device)) {
    const auto* known = std::ranges::find(kAmdChips, device.architecture, &Chip::architecture);
    return known == kAmdChips.end() ? kRadeonChip : *known;
  }
  const auto* known = std::ranges::find_if(kChips, [&](const Chip& chip) {
    return chip.architecture == device.architecture && (chip.name.empty() || has_word(device.name, chip.name));
  });
  if (known != kChips.end()) return *known;
  const double fp32 = device.architecture >= 80 ? 256 : 128;
  return {device.architecture, "", fp32 / std::max(device.fp32_to_fp64_ratio, 1), fp32,
          device.architecture >= 80 ? 2048.0 : 0.0};
}

}  // namespace

Rates rates_of(const DeviceInfo& device) {
  const int processors = std::max(device.processors, 1);
  if (device.is_cpu()) return cpu_rates(processors);
  const Chip chip = chip_of(device);
  const double clocks = device.clock_hz * processors;
  const double memory = device.bytes_per_second * kMemoryShare;
  const double float_share = is_amd(device) ? kAmdFloatShare : kFloatShare;
  const bool has_pcie5 = is_amd(device) ? chip.architecture >= 0x940 : device.architecture >= 90;
  return {.fp64 = chip.fp64 * clocks * float_share,
          .fp32 = chip.fp32 * clocks * float_share,
          .narrow = chip.fp32 * clocks * float_share,
          .own_int8 = device.architecture == 90 ? chip.int8 * clocks * kOwnInt8Share : 0,
          .vendor_int8 = chip.int8 * clocks * kVendorInt8Share,
          .memory = memory,
          .memory_at_limit = device.architecture == 90 ? std::min(memory, kMostMemoryAtLimit) : memory,
          .link = kPcie5BytesPerSecond / (has_pcie5 ? 1 : 2),
          .host_copy = kMostHostCopy,
          .processors = processors,
          .is_hopper = device.architecture == 90};
}

std::vector<std::string> known_cards() {
  std::vector<std::string> names;
  names.reserve(kCards.size());
  for (const Card& card : kCards) names.emplace_back(card.name);
  return names;
}

std::optional<DeviceInfo> known_card(std::string_view name) {
  for (const Card& card : kCards) {
    if (lower_case(name) != lower_case(card.name)) continue;
    return DeviceInfo{.backend = std::string(card.backend),
                      .name = std::string(card.name),
                      .memory_bytes = std::int64_t{card.gibibytes} << 30,
                      .architecture = card.architecture,
                      .processors = card.processors,
                      .clock_hz = card.gigahertz * 1e9,
                      .bytes_per_second = card.terabytes_per_second * 1e12,
                      .fp32_to_fp64_ratio = card.fp32_to_fp64_ratio};
  }
  return std::nullopt;
}

}  // namespace anygemm::plan
