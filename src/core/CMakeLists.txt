add_library(anygemm_core STATIC checks.cpp footprint.cpp overlap.cpp product.cpp settings.cpp triangular.cpp)
target_include_directories(anygemm_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
# Header-only, so that the binaries do not depend on one version of fmt.
target_link_libraries(anygemm_core PUBLIC fmt::fmt-header-only)
