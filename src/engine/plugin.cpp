#include "engine/plugin.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>

#include "anygemm/error.hpp"
#include "core/text.hpp"

namespace anygemm::engine {
namespace {

constexpr const char* kCudaDriver = "libcuda.so.1";

const char* listed_plugins() {
  const char* list = std::getenv("ANYGEMM_PLUGINS");  // NOLINT(concurrency-mt-unsafe)
  return list != nullptr && *list != '\0' ? list : nullptr;
}

/// Taken at load time: the loader may know this library by a relative path, and the process may change directory.
const std::filesystem::path kOwnFolder = []() noexcept {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&load_backend), &self);
  std::error_code ignored;
  return std::filesystem::absolute(self.dli_fname, ignored).parent_path();
}();

Backend* try_load(const std::filesystem::path& path, std::vector<std::string>& notes) {
  // Never unloaded: a driver cannot be shut down safely while the process lives.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, kBackendEntry);
  if (entry != nullptr) return reinterpret_cast<Backend* (*)()>(entry)();
  notes.push_back(fmt::format("{} did not load: {}", path.filename().string(), dlerror()));
  return nullptr;
}

}  // namespace

Backend* load_backend(std::vector<std::string>& notes) {
  if (const char* listed = listed_plugins()) {
    for (const std::string_view path : split(listed, ':')) {
      if (!path.starts_with('/')) {
        throw Error(
            Status::invalid_setting,
            fmt::format("ANYGEMM_PLUGINS: '{}' is not an absolute path; list such paths with ':' between", path));
      }
      if (Backend* backend = try_load(path, notes)) return backend;
    }
    return nullptr;
  }
  const std::filesystem::path cuda = kOwnFolder / "libanygemm_cuda.so";
  if (!std::filesystem::exists(cuda)) {
    notes.emplace_back("this build has no CUDA back end");
  } else if (dlopen(kCudaDriver, RTLD_LAZY | RTLD_LOCAL) == nullptr) {
    notes.push_back(fmt::format("no NVIDIA driver: {}", dlerror()));
  } else {
    return try_load(cuda, notes);
  }
  return nullptr;
}

bool gpu_driver_loaded() {
  static std::atomic<bool> loaded = listed_plugins() != nullptr;
  static std::atomic<unsigned long long> libraries_seen = 0;
  if (loaded) return true;

  // Asking the loader by name searches the disk, so ask only after it has loaded something new.
  unsigned long long libraries = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* count) {
        *static_cast<unsigned long long*>(count) = info->dlpi_adds;
        return 1;
      },
      &libraries);
  if (libraries == libraries_seen) return loaded;
  if (dlopen(kCudaDriver, RTLD_LAZY | RTLD_NOLOAD) != nullptr) loaded = true;
  libraries_seen = libraries;
  return loaded;
}

}  // namespace anygemm::engine
