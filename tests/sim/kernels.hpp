#pragma once

#include <memory>

#include "residue/kernels.hpp"
#include "sim/machine.hpp"

namespace anygemm::sim {

/// The residue route's steps in scalar code, queued on `stream`.
std::unique_ptr<residue::Kernels> make_kernels(StreamPtr stream);

}  // namespace anygemm::sim
