add_library(anygemm_blas SHARED dispatch.cpp exports.cpp gate.cpp symbol.cpp)
anygemm_load_fast(anygemm_blas)
target_compile_options(anygemm_blas PRIVATE -fno-plt)
target_link_libraries(anygemm_blas PRIVATE anygemm_dropin anygemm_loaded_blas anygemm_plan)
# Every C name that is not hidden; the standard library's templates would be exported too.
file(CONFIGURE OUTPUT exports.map CONTENT "{ local: _Z*; };")
target_link_options(anygemm_blas PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
