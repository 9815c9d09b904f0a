#pragma once

#include "gpu/vendor.hpp"
#include "residue/kernels.hpp"

namespace anygemm::gpu::hopper {

/// All planes of a product of unsigned bytes, in one launch. Needs compute capability 9.0.
void launch_byte_product(Stream stream, const residue::ByteProduct& product, int processors);

}  // namespace anygemm::gpu::hopper
