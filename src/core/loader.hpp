// What the dynamic loader knows of this process. All of it is safe in the child of a fork, and at exit.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace anygemm {

inline constexpr const char* kCudaDriver = "libcuda.so.1";

/// The absolute path of `file` in the folder of the library that asks.
std::string beside_this_library(std::string_view file);

/// In load order, local scopes included. The program comes first, with an empty path.
std::vector<std::string> loaded_libraries();

/// What ANYGEMM_PLUGINS lists.
std::vector<std::string> listed_plugins();

/// Whether the process could hold GPU memory, that is, whether anything has loaded a GPU driver or a listed plug-in.
/// It takes no lock as long as no library has been loaded since it was first asked.
bool gpu_driver_loaded();

}  // namespace anygemm
