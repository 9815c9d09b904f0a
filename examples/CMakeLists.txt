option(ANYGEMM_OFFLOAD_EXAMPLES "Build the OpenACC and OpenMP examples for NVIDIA GPUs, with GCC's offload compiler" OFF)

# `add_example(name source library...)`. As a test, `blocked` has a last block of fewer rows.
function(add_example name source)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ${ARGN})
  if(ANYGEMM_TESTS)
    add_test(NAME example_${name} COMMAND example_${name} 1100 20 8)
    # Two pools of spinning threads would fight over the cores.
    set_tests_properties(example_${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
  endif()
endfunction()

# For GCC and the directives that `flag` turns on. The drop-in comes ahead of the BLAS, to take the device pointers.
function(add_offload_example name source flag)
  add_example(${name} ${source} ${ARGN} $<TARGET_NAME_IF_EXISTS:anygemm_blas> BLAS::BLAS)
  target_compile_options(example_${name} PRIVATE ${flag})
  target_link_options(example_${name} PRIVATE ${flag} LINKER:--no-as-needed)
  if(ANYGEMM_OFFLOAD_EXAMPLES)
    target_link_options(example_${name} PRIVATE -no-pie -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80)
  else()
    target_link_options(example_${name} PRIVATE -foffload=disable)
  endif()
endfunction()

add_example(quick_start quick_start.cpp anygemm::anygemm)
add_example(blocked blocked.cpp anygemm::anygemm)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_offload_example(blocked_openmp blocked_openmp.cpp -fopenmp)
endif()

if(TARGET anygemm_fortran)
  add_library(blocked_problem STATIC fortran/blocked_problem.f90)
  add_example(blocked_plain fortran/blocked_plain.f90 blocked_problem BLAS::BLAS)
  add_example(blocked_regions fortran/blocked_regions.f90 blocked_problem anygemm::fortran)
  if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
    add_offload_example(blocked_openacc fortran/blocked_openacc.f90 -fopenacc blocked_problem)
  endif()
  if(ANYGEMM_TESTS)
    add_test(NAME example_blocked_regions.sim COMMAND example_blocked_regions 300 20 8)
    set_tests_properties(example_blocked_regions.sim PROPERTIES ENVIRONMENT
                         "ANYGEMM_PLUGINS=$<TARGET_FILE:anygemm_sim>;ANYGEMM_DEVICES=gpu")
  endif()
endif()
