add_library(anygemm_residue STATIC basis.cpp certificate.cpp)
target_link_libraries(anygemm_residue PUBLIC anygemm_core)
