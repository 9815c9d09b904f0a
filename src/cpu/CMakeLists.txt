add_library(anygemm_cpu STATIC blas.cpp cpu_device.cpp host_math.cpp streaming_copy.cpp)
target_link_libraries(anygemm_cpu PUBLIC anygemm_core PRIVATE BLAS::BLAS Threads::Threads)
