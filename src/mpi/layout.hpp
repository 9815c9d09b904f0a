#pragma once

#include <string>

#include "anygemm/axis.hpp"
#include "core/arithmetic.hpp"

namespace anygemm::mpi {

/// What is wrong with dealing a matrix's `side`, "rows" or "columns", in this way; empty if nothing is.
std::string flaw_of(Index length, const Dealing& how, int parts, const char* side);

}  // namespace anygemm::mpi
