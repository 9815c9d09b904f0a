#include "dropin/scalapack/libraries.hpp"

#include <dlfcn.h>

#include <cstdint>
#include <string_view>

#include "core/loader.hpp"
#include "core/text.hpp"
#include "cpu/loaded_blas.hpp"
#include "dropin/once.hpp"

namespace anygemm::dropin::scalapack {
namespace {

template <class Function>
bool bind(Function*& function, void* address) {
  function = reinterpret_cast<Function*>(address);
  return address != nullptr;
}

/// What the loader gives to the library that holds `user`, even if that was loaded into a local scope.
void* as_seen_by(void* user, const char* name) {
  if (void* global = dlsym(RTLD_DEFAULT, name)) return global;
  Dl_info holder{};
  void* library = dladdr(user, &holder) == 0 ? nullptr : dlopen(holder.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  return library == nullptr ? nullptr : dlsym(library, name);
}

/// The MPI that anygemm was built against, if `user` calls that one. Handles mean nothing to any other.
void* common_mpi(void* user) {
  // Profilers replace only the names without the P.
  constexpr const char* kProbe = "PMPI_Comm_split";
  const void* used = as_seen_by(user, kProbe);
  for (const std::string_view name : split(ANYGEMM_MPI_NAMES, ':')) {
    void* library = dlopen(std::string(name).c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library != nullptr && used != nullptr && dlsym(library, kProbe) == used) return library;
  }
  return nullptr;
}

/// For no context, each answer is -1, in as many bits as an integer has.
bool has_wide_integers(void* gridinfo) {
  using Wide = std::int64_t;
  Wide answer = 0;
  reinterpret_cast<void (*)(Wide, Wide*, Wide*, Wide*, Wide*)>(gridinfo)(-1, &answer, &answer, &answer, &answer);
  return answer == -1;
}

Blacs find_blacs() {
  using cpu::find_loaded;
  Blacs found;
  void* gridinfo = find_loaded("Cblacs_gridinfo");
  if (!bind(found.gridinfo, gridinfo) || !bind(found.get, find_loaded("Cblacs_get")) ||
      !bind(found.communicator_of, find_loaded("Cblacs2sys_handle")) || !bind(found.largest, find_loaded("Cigamx2d"))) {
    return {.obstacle = "its BLACS does not export the C interface"};
  }
  if (has_wide_integers(gridinfo)) return {.obstacle = "its ScaLAPACK has 64-bit integers"};
  bind(found.reject, as_seen_by(gridinfo, "PB_Cabort"));

  void* mpi = common_mpi(gridinfo);
  if (mpi == nullptr || !bind(found.create_keyval, dlsym(mpi, "MPI_Comm_create_keyval")) ||
      !bind(found.get_attr, dlsym(mpi, "MPI_Comm_get_attr")) ||
      !bind(found.set_attr, dlsym(mpi, "MPI_Comm_set_attr")) || !bind(found.split, dlsym(mpi, "MPI_Comm_split")) ||
      !bind(found.free, dlsym(mpi, "MPI_Comm_free"))) {
    return {.obstacle = "its MPI is not the one that anygemm was built against"};
  }
  return found;
}

Engine load_engine() {
  Engine found;
  void* library = dlopen(beside_this_library("libanygemm_mpi.so").c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr || !bind(found.error_message, dlsym(library, "anygemm_error_message")) ||
      !bind(found.grid_create, dlsym(library, "anygemm_grid_create")) ||
      !bind(found.grid_destroy, dlsym(library, "anygemm_grid_destroy")) ||
      !bind(found.pgemm, dlsym(library, "anygemm_pgemm"))) {
    found.error = std::string("the distributed engine did not load: ") + dlerror();
  }
  return found;
}

}  // namespace

const Blacs& blacs() {
  static constinit Once<Blacs> found;
  return found.get(find_blacs);
}

const Engine& engine() {
  static constinit Once<Engine> loaded;
  return loaded.get(load_engine);
}

}  // namespace anygemm::dropin::scalapack
