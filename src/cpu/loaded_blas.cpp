#include "cpu/loaded_blas.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <string>
#include <vector>

#include "core/loader.hpp"

namespace anygemm::cpu {
namespace {

/// `dlsym` also searches what a library depends on, and finds the stub of a routine whose address a program takes.
void* own_symbol(void* library, const char* name) {
  void* address = dlsym(library, name);
  link_map* asked = nullptr;
  void* owner = nullptr;
  void* symbol = nullptr;
  Dl_info unused{};
  if (address == nullptr || dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&asked)) != 0) return nullptr;
  if (dladdr1(address, &unused, &owner, RTLD_DL_LINKMAP) == 0 || owner != asked) return nullptr;
  // Only a program has stubs, and each of these scans all the symbols of a library.
  if (*asked->l_name == '\0') dladdr1(address, &unused, &symbol, RTLD_DL_SYMENT);
  return symbol != nullptr && static_cast<const ElfW(Sym)*>(symbol)->st_shndx == SHN_UNDEF ? nullptr : address;
}

/// A library in which it is found stays loaded.
void* defined_in(const std::string& path, const char* name) {
  void* library = dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  void* address = own_symbol(library, name);
  if (address == nullptr) dlclose(library);
  return address;
}

bool stands_in(const std::string& path) { return defined_in(path, kStandInMark) != nullptr; }

}  // namespace

void* find_loaded(const char* name) {
  std::vector<std::string> paths = loaded_libraries();
  // What comes ahead of a stand-in and has the name is a wrapper, which leads back to the stand-in.
  std::ranges::rotate(paths, std::ranges::find_if(paths, stands_in));
  for (const std::string& path : paths) {
    if (void* address = defined_in(path, name); address != nullptr && !stands_in(path)) return address;
  }
  return nullptr;
}

bool is_defined_beside(const char* name, const void* address) {
  Dl_info library{};
  return dladdr(address, &library) != 0 && defined_in(library.dli_fname, name) != nullptr;
}

}  // namespace anygemm::cpu
