# Reading the standard library's headers is a third of the time that a typical file takes to compile.

function(list_targets result)
  set(targets "")
  foreach(folder IN LISTS ARGN)
    get_directory_property(own DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
    list_targets(below ${subfolders})
    list(APPEND targets ${own} ${below})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# `add_shared_header(name [OPTIONS option...] [HEADERS header...] [LIBRARIES library...])` is precompiled on first use.
function(add_shared_header name)
  cmake_parse_arguments(PARSE_ARGV 1 extra "" "" "OPTIONS;HEADERS;LIBRARIES")
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_compile_options(${name} PRIVATE ${extra_OPTIONS})
  target_link_libraries(${name} PRIVATE anygemm_fmt ${extra_LIBRARIES})
  target_precompile_headers(${name} PRIVATE
    <algorithm> <array> <atomic> <chrono> <complex> <filesystem> <functional> <map> <memory> <mutex> <optional> <random>
    <set> <span> <string> <thread> <vector> <fmt/format.h> ${extra_HEADERS})
endfunction()

# A header serves only files with the options that it was compiled with; any other file goes without.
function(use_shared_header target)
  get_target_property(options ${target} COMPILE_OPTIONS)
  get_target_property(libraries ${target} LINK_LIBRARIES)
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(own_headers ${target} PRECOMPILE_HEADERS)
  get_target_property(visibility ${target} CXX_VISIBILITY_PRESET)
  get_target_property(type ${target} TYPE)
  if(own_headers OR NOT visibility STREQUAL hidden OR NOT sources MATCHES "\\.cpp(;|$)" OR type STREQUAL UTILITY)
    return()
  endif()

  # Leave out the options of the whole project, those of nvcc, and those that only place the code.
  get_directory_property(common_options COMPILE_OPTIONS)
  string(REGEX REPLACE "\\$<\\$<COMPILE_LANGUAGE:CUDA>:[^>]*>" "" options "${options}")
  list(REMOVE_ITEM options "" ${common_options} -ffunction-sections -fdata-sections)
  if(NOT options)
    set(header library_header)
  elseif(options STREQUAL -O0 AND test_support IN_LIST libraries)
    set(header test_header)
  else()
    return()
  endif()
  target_precompile_headers(${target} REUSE_FROM ${header})
  if(type STREQUAL EXECUTABLE)  # -fPIC, like the header, in place of -fPIE.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endif()

  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
    get_source_file_property(own_options ${source} TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
    if(own_options OR NOT source MATCHES "\\.cpp$")
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

# For the targets defined so far. Only GCC shares a header among targets whose macros differ, and ccache takes one only
# if it is told to.
function(share_precompiled_headers)
  if(CMAKE_DISABLE_PRECOMPILE_HEADERS OR NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU
     OR (CMAKE_CXX_COMPILER_LAUNCHER MATCHES ccache AND NOT "$ENV{CCACHE_SLOPPINESS}" MATCHES pch_defines))
    return()
  endif()
  list_targets(targets ${PROJECT_SOURCE_DIR})
  # The examples must compile as they would for a user.
  list(FILTER targets EXCLUDE REGEX "^(anygemm_fmt$|example_)")
  add_shared_header(library_header)
  if(TARGET test_support)
    find_package(GTest REQUIRED)
    add_shared_header(test_header OPTIONS -O0 HEADERS <gtest/gtest.h> LIBRARIES GTest::gtest)
  endif()
  foreach(target IN LISTS targets)
    use_shared_header(${target})
  endforeach()
endfunction()
