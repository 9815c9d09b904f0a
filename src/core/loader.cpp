#include "core/loader.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <mutex>

#include "core/amd.hpp"
#include "core/text.hpp"

namespace anygemm {
namespace {

/// glibc leaves the lock of `dl_iterate_phdr` held in the child of a fork, so a fork waits for our walks.
std::mutex walking;
void let_walk() { walking.unlock(); }
[[maybe_unused]] const int kForkHandlers = pthread_atfork([] { walking.lock(); }, let_walk, let_walk);

/// Until `visit` returns false. It must not open a library.
template <class Visit>
void walk_libraries(Visit visit) {
  const std::scoped_lock lock(walking);
  dl_iterate_phdr([](dl_phdr_info* library, std::size_t /*size*/,
                     void* each) { return (*static_cast<Visit*>(each))(*library) ? 0 : 1; },
                  &visit);
}

/// By file names. `dlopen` would search the disk, and can crash in a child that was forked during another `dlopen`.
bool finds_driver() {
  const auto file_of = [](std::string_view path) { return path.substr(path.rfind('/') + 1); };
  const std::vector<std::string> plugins = listed_plugins();
  const std::string_view driver = is_amd_machine() ? "libamdhip64.so" : "libcuda.so";
  bool found = false;
  walk_libraries([&](const dl_phdr_info& library) {
    const std::string_view file = file_of(library.dlpi_name);
    found = file.starts_with(driver) || (!file.empty() && std::ranges::contains(plugins, file, file_of));
    return !found;
  });
  return found;
}

/// The entry in the loader's list of an empty library that is never unloaded. New entries go to the list's end, so
/// while this one has no successor, nothing has been loaded after it. Any other library could be unloaded under us.
const link_map* load_bookmark() {
  link_map* entry = nullptr;
  if (void* library = dlopen(beside_this_library("libanygemm_bookmark.so").c_str(), RTLD_LAZY | RTLD_LOCAL))
    dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&entry));
  return entry;
}

std::atomic<bool> driver_loaded = false;
std::atomic<const link_map*> no_driver_up_to = nullptr;

[[gnu::noinline]] bool look_for_driver() {
  static std::atomic<unsigned long long> loads_seen = 0;
  const link_map* bookmark = loads_seen == 0 ? load_bookmark() : nullptr;

  // Look only after the loader has loaded something new.
  unsigned long long loads = 0;
  walk_libraries([&](const dl_phdr_info& first) {
    loads = first.dlpi_adds;
    return false;
  });
  if (loads == loads_seen) return driver_loaded;
  if (finds_driver()) {
    driver_loaded = true;
  } else if (bookmark != nullptr) {
    no_driver_up_to = bookmark;
  }
  loads_seen = loads;
  return driver_loaded;
}

}  // namespace

std::string beside_this_library(std::string_view file) {
  Dl_info self{};
  void* entry = nullptr;
  std::array<char, PATH_MAX> path{};
  dladdr1(&walking, &self, &entry, RTLD_DL_LINKMAP);
  // The name may be relative to a directory that the process has left; the origin was made absolute at load time.
  dlinfo(entry, RTLD_DI_ORIGIN, path.data());
  std::string own = std::string(path.data()).append("/").append(split(self.dli_fname, '/').back());
  if (realpath(own.c_str(), path.data()) != nullptr) own = path.data();
  return own.erase(own.rfind('/') + 1).append(file);
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  walk_libraries([&](const dl_phdr_info& library) {
    paths.emplace_back(library.dlpi_name);
    return true;
  });
  return paths;
}

std::vector<std::string> listed_plugins() {
  const char* list = std::getenv("ANYGEMM_PLUGINS");  // NOLINT(concurrency-mt-unsafe)
  if (list == nullptr || *list == '\0') return {};
  const std::vector<std::string_view> paths = split(list, ':');
  return {paths.begin(), paths.end()};
}

bool gpu_driver_loaded() {
  if (driver_loaded) return true;
  const link_map* bookmark = no_driver_up_to;
  if (bookmark != nullptr && __atomic_load_n(&bookmark->l_next, __ATOMIC_ACQUIRE) == nullptr) return false;
  return look_for_driver();
}

}  // namespace anygemm
