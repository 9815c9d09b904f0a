# Finds HIP, if it is there, and defines `target_hip_source`. CMake's own HIP language fails with Debian's packages,
# so hipcc compiles the kernels in a custom command, and the C++ compiler all the rest.
find_program(ANYGEMM_HIPCC hipcc HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin)
if(NOT ANYGEMM_HIPCC)
  message(STATUS "No hipcc: building without AMD GPUs")
  return()
endif()
file(REAL_PATH ${ANYGEMM_HIPCC} hip_prefix)
cmake_path(APPEND hip_prefix ../..)
cmake_path(NORMAL_PATH hip_prefix)
find_path(ANYGEMM_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ${hip_prefix} ENV ROCM_PATH PATH_SUFFIXES include)
find_library(ANYGEMM_HIP_LIBRARY amdhip64 HINTS ${hip_prefix} ENV ROCM_PATH PATH_SUFFIXES lib)
if(NOT ANYGEMM_HIP_INCLUDE_DIR OR NOT ANYGEMM_HIP_LIBRARY)
  message(WARNING "There is ${ANYGEMM_HIPCC}, but no libamdhip64 with its headers: building without AMD GPUs. "
                  "Set ROCM_PATH to the folder that has them.")
  return()
endif()

if(NOT ANYGEMM_HIP_ARCHITECTURES)
  execute_process(COMMAND ${ANYGEMM_HIPCC} --offload-arch=gfx942 -x hip -E /dev/null
                  RESULT_VARIABLE lacks_gfx942 OUTPUT_QUIET ERROR_QUIET)
  set(mi300 gfx942)
  if(lacks_gfx942)
    set(mi300 gfx940)
  endif()
  set(ANYGEMM_HIP_ARCHITECTURES gfx90a ${mi300} CACHE STRING "AMD GPUs to build for, such as gfx90a;gfx942" FORCE)
endif()
string(REGEX MATCHALL "[^;, ]+" hip_architectures "${ANYGEMM_HIP_ARCHITECTURES}")
list(JOIN hip_architectures "," hip_architecture_text)
message(STATUS "Building for the AMD GPUs ${hip_architecture_text} with ${ANYGEMM_HIPCC}")

add_library(hip_runtime SHARED IMPORTED)
set_target_properties(hip_runtime PROPERTIES IMPORTED_LOCATION ${ANYGEMM_HIP_LIBRARY})
target_include_directories(hip_runtime INTERFACE ${ANYGEMM_HIP_INCLUDE_DIR})
target_compile_definitions(hip_runtime INTERFACE __HIP_PLATFORM_AMD__
                           ANYGEMM_HIP_ARCHITECTURES="${hip_architecture_text}")

# `source` is an absolute path.
function(target_hip_source target source)
  cmake_path(GET source FILENAME name)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  list(TRANSFORM hip_architectures PREPEND --offload-arch= OUTPUT_VARIABLE targets)
  add_custom_command(
    OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
    COMMAND ${ANYGEMM_HIPCC} ${targets} -std=c++20 -O3 -fPIC -fvisibility=hidden -Wall -Wextra
            -Wno-missing-field-initializers -Wno-pass-failed $<$<BOOL:${ANYGEMM_WERROR}>:-Werror> -D__HIP_PLATFORM_AMD__
            -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src -MD -MF ${object}.d
            -x hip -c ${source} -o ${object}
    COMMENT "Building ${name} for ${hip_architecture_text}" COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE ${object})
endfunction()
