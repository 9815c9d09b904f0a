# Enables CUDA if there is a toolkit; without one the build has only the CPU back end.
set(least_cuda_version 12.4)

# NVIDIA's installers leave nvcc off the PATH.
find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc
             PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "No CUDA toolkit: building for the CPU only")
  return()
endif()

execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
if(nvcc_banner MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS least_cuda_version)
  message(WARNING "${CMAKE_CUDA_COMPILER} is CUDA ${CMAKE_MATCH_1}, but GPUs need ${least_cuda_version} or later: "
                  "building for the CPU only. Set CUDACXX to a newer nvcc.")
  unset(CMAKE_CUDA_COMPILER CACHE)
  return()
endif()

function(check_host_compiler works compiler)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} -ccbin ${compiler} -x cu -E /dev/null
                  RESULT_VARIABLE fails OUTPUT_QUIET ERROR_QUIET)
  if(fails)
    set(${works} FALSE PARENT_SCOPE)
  endif()
endfunction()

# nvcc refuses a GCC that is newer than itself, so the kernels' host side may need an older one than the rest.
if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
  find_program(CMAKE_CUDA_HOST_COMPILER NAMES g++ g++-15 g++-14 g++-13 g++-12 VALIDATOR check_host_compiler)
  if(NOT CMAKE_CUDA_HOST_COMPILER)
    message(FATAL_ERROR "${CMAKE_CUDA_COMPILER} takes none of the g++ on the PATH. Install an older one, or name it in "
                        "CUDAHOSTCXX; or build for the CPU only with -DANYGEMM_CUDA=OFF.")
  endif()
endif()

# Machine code for Ampere, Ada and Hopper; the driver compiles the PTX for the others.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real)
endif()
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
find_package(CUDAToolkit REQUIRED)
