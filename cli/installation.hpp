// The files that belong to this program. A build tree, an installed one and a wheel have the same layout.
#pragma once

#include <filesystem>

namespace anygemm::cli {

inline std::filesystem::path folder_of_programs() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}
inline std::filesystem::path folder_of_libraries() { return folder_of_programs().parent_path() / "lib"; }

}  // namespace anygemm::cli
