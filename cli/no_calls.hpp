#pragma once

#include <set>
#include <string>

namespace anygemm::cli {

/// Why a run may have shown no call. `status` is from `waitpid`; `libraries` are the BLAS libraries that it had loaded.
std::string why_no_calls(const std::string& program, int status, const std::set<std::string>& libraries);

}  // namespace anygemm::cli
