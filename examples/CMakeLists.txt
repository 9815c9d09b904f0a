option(ANYGEMM_OFFLOAD_EXAMPLES "Build the OpenACC and OpenMP examples for NVIDIA GPUs, with GCC's offload compiler" OFF)

# The oldest standards that the interfaces take.
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 20)

# `add_example(name source library...)`
function(add_example name source)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ${ARGN})
endfunction()

# `output` is a regular expression.
function(add_quick_start name source library output)
  add_example(${name} ${source} ${library})
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION ${output})
endfunction()

# These check their own result. With the test's sizes, the last block has fewer rows.
function(add_blocked_example name source)
  add_example(${name} ${source} ${ARGN})
  add_test(NAME example_${name} COMMAND example_${name} 1100 20 8)
  # Two pools of spinning threads would fight over the cores.
  set_tests_properties(example_${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

# For GCC and the directives that `flag` turns on. The drop-in comes ahead of the BLAS, to take the device pointers.
function(add_offload_example name source flag)
  add_blocked_example(${name} ${source} ${ARGN} $<TARGET_NAME_IF_EXISTS:anygemm_blas> BLAS::BLAS)
  target_compile_options(example_${name} PRIVATE ${flag})
  target_link_options(example_${name} PRIVATE ${flag} LINKER:--no-as-needed)
  if(ANYGEMM_OFFLOAD_EXAMPLES)
    target_link_options(example_${name} PRIVATE -no-pie -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80)
  else()
    target_link_options(example_${name} PRIVATE -foffload=disable)
  endif()
endfunction()

add_quick_start(quick_start quick_start.cpp anygemm::anygemm "^8 10\n20 22\n")
add_quick_start(quick_start_c quick_start.c anygemm::anygemm "^-2 -2\n")
add_blocked_example(blocked blocked.cpp anygemm::anygemm)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_offload_example(blocked_openmp blocked_openmp.cpp -fopenmp)
endif()

if(TARGET anygemm_fortran)
  add_quick_start(quick_start_fortran fortran/quick_start.f90 anygemm::fortran "^ +12\\.0")
  add_library(blocked_problem STATIC fortran/blocked_problem.f90)
  add_blocked_example(blocked_plain fortran/blocked_plain.f90 blocked_problem BLAS::BLAS)
  add_blocked_example(blocked_regions fortran/blocked_regions.f90 blocked_problem anygemm::fortran)
  if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
    add_offload_example(blocked_openacc fortran/blocked_openacc.f90 -fopenacc blocked_problem)
  endif()
  if(ANYGEMM_TESTS)
    add_test(NAME example_blocked_regions.sim COMMAND example_blocked_regions 300 20 8)
    set_tests_properties(example_blocked_regions.sim PROPERTIES ENVIRONMENT
                         "ANYGEMM_PLUGINS=$<TARGET_FILE:anygemm_sim>;ANYGEMM_DEVICES=gpu")
  endif()
endif()

if(TARGET anygemm_fortran_mpi)
  find_package(MPI QUIET COMPONENTS Fortran)
endif()
if(MPI_Fortran_HAVE_F90_MODULE AND TARGET anygemm_fortran_mpi)
  add_example(distributed fortran/distributed.f90 anygemm::fortran_mpi MPI::MPI_Fortran)
  add_mpi_test(example_distributed 2 example_distributed)
  set_tests_properties(example_distributed PROPERTIES PASS_REGULAR_EXPRESSION " 333833500\\.0")
endif()
