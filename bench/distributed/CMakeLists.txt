set(ANYGEMM_CUBLASMP "" CACHE PATH "cuBLASMp's folder, with include/ and lib/; builds bench_distributed")
if(NOT ANYGEMM_CUBLASMP)
  return()
endif()
if(NOT TARGET anygemm_cuda OR NOT TARGET anygemm_mpi)
  message(FATAL_ERROR "ANYGEMM_CUBLASMP needs CUDA and MPI")
endif()

# The wheels have no unversioned names.
find_library(ANYGEMM_CUBLASMP_LIBRARY NAMES cublasmp libcublasmp.so.0 HINTS ${ANYGEMM_CUBLASMP}/lib REQUIRED)
find_library(ANYGEMM_NCCL_LIBRARY NAMES nccl libnccl.so.2 HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)

add_executable(bench_distributed cublasmp.cpp main.cpp)
target_include_directories(bench_distributed SYSTEM PRIVATE ${ANYGEMM_CUBLASMP}/include)
target_link_libraries(bench_distributed PRIVATE bench_common anygemm::mpi
                      ${ANYGEMM_CUBLASMP_LIBRARY} ${ANYGEMM_NCCL_LIBRARY})
# cuBLASMp needs the driver, which the machine that builds may lack.
target_link_options(bench_distributed PRIVATE LINKER:--allow-shlib-undefined)
