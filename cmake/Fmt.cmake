# `anygemm_fmt` is fmt as a hidden static library. Header-only, it takes seconds to compile in every file that uses it;
# shared, it would tie the binaries to one version, and load into every process that a drop-in does.
# std::format is no substitute: GCC 16 compiles it anew, for 4 s, in each C++23 file.
find_package(fmt REQUIRED)

if(fmt_VERSION VERSION_GREATER_EQUAL 9 AND fmt_VERSION VERSION_LESS 13)  # The versions that fmt.cpp knows.
  add_library(anygemm_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt.cpp)
  target_include_directories(anygemm_fmt SYSTEM PUBLIC
    $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_options(anygemm_fmt PRIVATE -ffunction-sections -fdata-sections)
else()
  add_library(anygemm_fmt ALIAS fmt::fmt-header-only)
endif()
