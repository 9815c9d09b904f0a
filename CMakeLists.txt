cmake_minimum_required(VERSION 3.25)
project(anygemm VERSION 0.1.0 LANGUAGES C CXX)

option(ANYGEMM_CUDA "Build the CUDA plug-in if there is a CUDA toolkit" ON)
option(ANYGEMM_TESTS "Build the tests" OFF)
option(ANYGEMM_WERROR "Treat compiler warnings as errors" OFF)
set(ANYGEMM_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")

include(cmake/BuildFlags.cmake)

find_package(BLAS REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
if(ANYGEMM_CUDA)
  include(cmake/Cuda.cmake)
endif()

# Each folder uses only those above it.
add_subdirectory(src/core)
add_subdirectory(src/residue)
add_subdirectory(src/plan)
add_subdirectory(src/cpu)
if(CMAKE_CUDA_COMPILER AND ANYGEMM_CUDA)
  add_subdirectory(src/gpu)
endif()
add_subdirectory(src/engine)
add_subdirectory(src/api)
add_subdirectory(src/dropin)
add_subdirectory(cli)

if(ANYGEMM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# After enable_testing, which holds only for the folders that follow it.
add_subdirectory(examples)
add_subdirectory(bench)
