# Array descriptors differ between Fortran compilers, so the C side needs this one's header, and no other of its folder.
find_file(ANYGEMM_FORTRAN_HEADER ISO_Fortran_binding.h NO_DEFAULT_PATH PATH_SUFFIXES include
          HINTS ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES} ${CMAKE_Fortran_IMPLICIT_LINK_DIRECTORIES})
if(NOT ANYGEMM_FORTRAN_HEADER)
  message(WARNING "No Fortran module: set ANYGEMM_FORTRAN_HEADER to the Fortran compiler's ISO_Fortran_binding.h")
  return()
endif()
configure_file(${ANYGEMM_FORTRAN_HEADER} include/ISO_Fortran_binding.h COPYONLY)

add_library(anygemm_fortran SHARED abi.f90 anygemm.f90 arguments.f90 contexts.f90 descriptor.c ffts.f90
                                   operations.f90 outcomes.f90 regions.f90 sections.f90 typed.F90)
add_library(anygemm::fortran ALIAS anygemm_fortran)
set_target_properties(anygemm_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
target_include_directories(anygemm_fortran SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_include_directories(anygemm_fortran PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
                                                  $<INSTALL_INTERFACE:include/anygemm/fortran>)
target_link_libraries(anygemm_fortran PRIVATE anygemm)
# Threads may be in one procedure at once. Fortran exports all its procedures, and small calls need them inlined.
target_compile_options(anygemm_fortran PRIVATE
  "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-frecursive;-fno-semantic-interposition>")

if(TARGET anygemm_mpi AND NOT ANYGEMM_SANITIZE)
  add_subdirectory(mpi)
endif()
