#pragma once

namespace anygemm::cpu {

/// Whether half of `cores` are surely idle just now, even if all of the machine's running threads are on them.
bool half_are_idle(int cores);

}  // namespace anygemm::cpu
