// Running a program so that whoever started us sees it, as nearly as can be, in our place.
#pragma once

#include <functional>
#include <span>

#include "failure.hpp"

namespace anygemm::cli {

/// Runs `command`, which a null pointer follows, and returns its status from `waitpid`. Meanwhile this process passes
/// signals on, and stops when the program does; afterwards all its signals stay blocked. If this process is killed, so
/// is the program, and `if_killed` is called in another one. Throws `Failure` if the program cannot be started.
int supervise(std::span<const char* const> command, bool needs_stdout, const std::function<void()>& if_killed);

/// Dies by the signal in `status`, or returns its exit code.
Exit end_like(int status);

}  // namespace anygemm::cli
