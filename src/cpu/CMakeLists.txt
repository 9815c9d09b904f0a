add_library(anygemm_loaded_blas STATIC loaded_blas.cpp)
target_include_directories(anygemm_loaded_blas PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(anygemm_loaded_blas PRIVATE anygemm_core ${CMAKE_DL_LIBS})

add_library(anygemm_cpu STATIC
  blas.cpp cpu_device.cpp fftw.cpp gemm.cpp host_math.cpp idle_cores.cpp streaming_copy.cpp widen.cpp)
target_link_libraries(anygemm_cpu PUBLIC anygemm_core PRIVATE anygemm_loaded_blas Threads::Threads ${CMAKE_DL_LIBS})

# A BLAS is loaded, not linked, so that a program with its own does not get a second. MKL's parts load only as one.
list(GET BLAS_LIBRARIES 0 blas)
string(REGEX REPLACE "libmkl_[^/]*$" "libmkl_rt.so" blas ${blas})
file(REAL_PATH ${blas} blas)
set_source_files_properties(blas.cpp PROPERTIES COMPILE_DEFINITIONS
  ANYGEMM_BLAS_LIBRARIES="${blas}:libopenblas.so.0:libblas.so.3")
