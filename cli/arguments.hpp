#pragma once

#include <span>

#include "failure.hpp"

namespace anygemm::cli {

/// Reads the command line, program name first, and runs the command that it names.
Exit run_command(std::span<const char* const> arguments, bool json);

}  // namespace anygemm::cli
