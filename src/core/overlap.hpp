// Exact tests for shared bytes between strided matrices, so that disjoint blocks of one array pass.
#pragma once

#include "anygemm/matrix.hpp"

namespace anygemm {

/// Both matrices are non-empty, with strides that are not negative and spans below 2^60 bytes.
bool share_memory(const Matrix& x, const Matrix& y);

/// Whether two members of the batch `x` share bytes.
bool members_share_memory(const Matrix& x);

}  // namespace anygemm
