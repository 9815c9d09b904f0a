#include "cpu/loaded_blas.hpp"

#include <dlfcn.h>
#include <link.h>

#include <string>

#include "core/loader.hpp"

namespace anygemm::cpu {
namespace {

/// `dlsym` also searches what a library depends on.
void* own_symbol(void* library, const char* name) {
  void* address = dlsym(library, name);
  link_map* asked = nullptr;
  void* owner = nullptr;
  Dl_info unused{};
  if (address == nullptr || dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&asked)) != 0) return nullptr;
  return dladdr1(address, &unused, &owner, RTLD_DL_LINKMAP) != 0 && owner == asked ? address : nullptr;
}

}  // namespace

void* find_loaded(const char* name) {
  for (const std::string& path : loaded_libraries()) {
    void* library = dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* address = own_symbol(library, name);
    if (address != nullptr && own_symbol(library, kStandInMark) == nullptr) return address;
    dlclose(library);
  }
  return nullptr;
}

}  // namespace anygemm::cpu
