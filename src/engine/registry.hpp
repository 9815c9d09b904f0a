// The devices of the process. They are never destroyed, since the driver may be gone before static destructors run.
#pragma once

#include <initializer_list>
#include <string_view>

#include "anygemm/context.hpp"
#include "core/device.hpp"
#include "engine/station.hpp"

namespace anygemm::engine {

/// Loads the GPU back end and starts its driver, on first use.
Inventory list_devices();

ANYGEMM_API Station& cpu_station();
/// A `twin` above 0 is a further logical device on the same card.
ANYGEMM_API Station& gpu_station(int index, int twin = 0);

/// Where `x` lies. Loads the back end only if the process has a GPU driver already.
ANYGEMM_API Location locate(const Matrix& x);

/// Waits for the default streams that may still be using operands at `places`: their own GPU's, or for pinned memory
/// that of `home`. A queue of `worker` follows its own by itself.
ANYGEMM_API void follow_default_streams(std::initializer_list<Location> places, const Station& worker,
                                        const Station& home);

/// Whether this is the child of a fork made after the GPU driver was loaded. No GPU can be used there.
bool gpus_lost_to_fork();

inline constexpr std::string_view kForkNote = "a GPU cannot be used in a process forked after the driver started";

}  // namespace anygemm::engine
