add_stand_in(anygemm_blas dispatch.cpp exports.cpp symbol.cpp)
target_compile_options(anygemm_blas PRIVATE -fno-plt)
