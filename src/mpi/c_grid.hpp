#pragma once

#include "anygemm/mpi.hpp"

/// What the C interface's handle points to.
struct anygemm_grid {
  anygemm::Grid grid;
};
