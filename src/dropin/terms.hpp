// What the settings mean for every drop-in.
#pragma once

#include <cstdint>

#include "anygemm/export.h"
#include "core/settings.hpp"

namespace anygemm::dropin {

/// Which calls the engine is to get. Where several hold, the last counts, also among the ranks of a grid.
enum class Wish : std::uint8_t { automatic, always, never, dry_run, invalid };

struct Terms {
  Settings settings = {};  ///< The defaults, if one is invalid.
  Wish wish = Wish::invalid;
  bool only_cpu = false;  ///< Whether ANYGEMM_DEVICES says so.
};

/// The first call reads the settings, and reports a bad one.
ANYGEMM_API const Terms& process_terms() noexcept;

/// Why no call goes to the engine by choice; null if some may.
ANYGEMM_API const char* objection_of(Wish wish) noexcept;

inline constexpr const char* kOnlyCpu = "ANYGEMM_DEVICES is cpu";

}  // namespace anygemm::dropin
