# For libraries that are preloaded into every process of a job: they load no C++ run time, and export none of it.
function(anygemm_load_fast target)
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
  target_link_options(${target} PRIVATE LINKER:--gc-sections,--exclude-libs,ALL,--as-needed,-z,nodelete)
  if(NOT ANYGEMM_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()

# The part of the ledger that `anygemm run` needs too.
set(account_sources ledger_account.cpp ledger_file.cpp ledger_json.cpp)
add_library(anygemm_account STATIC ${account_sources})
target_include_directories(anygemm_account PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${account_sources})
add_library(anygemm_dropin SHARED ${sources})
anygemm_load_fast(anygemm_dropin)
target_include_directories(anygemm_dropin PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(anygemm_dropin PRIVATE anygemm_account anygemm_plan Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(anygemm_dropin anygemm)
# The standard library's templates would be exported despite the hidden visibility.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: extern \"C++\" { anygemm::dropin::*; }; local: *; };")
target_link_options(anygemm_dropin PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)

# `add_stand_in(name source...)` exports every C name that is not hidden, and none of the standard library's templates.
file(CONFIGURE OUTPUT c_exports.map CONTENT "{ local: _Z*; };")
function(add_stand_in name)
  add_library(${name} SHARED ${ARGN})
  anygemm_load_fast(${name})
  target_link_libraries(${name} PRIVATE anygemm_dropin anygemm_loaded_blas anygemm_plan)
  target_link_options(${name} PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/src/dropin/c_exports.map)
endfunction()

add_subdirectory(blas)
if(TARGET anygemm_mpi)
  add_subdirectory(scalapack)
endif()
if(TARGET anygemm_cuda)
  add_subdirectory(cublas)
endif()
