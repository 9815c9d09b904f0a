// What can be asked of NVIDIA's driver without the plug-in, whose libraries take a third of a second to load.
#pragma once

namespace anygemm {

/// Whether a status of the driver says that it holds no memory: it is not started, shut down, a stub, or has no GPU.
constexpr bool driver_is_idle(int status) { return status == 3 || status == 4 || status == 34 || status == 100; }

/// Whether the process has loaded the driver, and that takes `address` for ordinary host memory.
bool driver_disowns(const void* address);

}  // namespace anygemm
