# These two lists build for every vendor: they reach the runtime only through vendor.hpp.
set(shared_sources blas.cpp fft.cpp gpu_device.cpp gpu_queue.cpp library.cpp vendor.cpp)
set(portable_kernels kernels/add.cu kernels/picked.cu kernels/skinny.cu kernels/sum.cu kernels/triangle.cu)

# `join_kernels(joined file...)` makes one file of several: most of a small kernel's build is spent reading headers.
function(join_kernels joined)
  list(TRANSFORM ARGN REPLACE ".+" "#include \"gpu/\\0\"\n" OUTPUT_VARIABLE includes)
  list(JOIN includes "" includes)
  file(CONFIGURE OUTPUT ${joined} CONTENT "${includes}")
endfunction()

if(TARGET hip_runtime)
  add_library(anygemm_hip MODULE ${shared_sources} hip/backend.cpp hip/memory.cpp hip/platform.cpp hip/rocblas.cpp)
  join_kernels(kernels.hip ${portable_kernels})
  target_hip_source(anygemm_hip ${CMAKE_CURRENT_BINARY_DIR}/kernels.hip)
  target_link_libraries(anygemm_hip PRIVATE anygemm_core hip_runtime ${CMAKE_DL_LIBS})
  target_link_options(anygemm_hip PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(NOT (CMAKE_CUDA_COMPILER AND ANYGEMM_CUDA))
  return()
endif()

set(kernel_flags "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Xcompiler=-Wall,-Wextra>")

# wgmma exists only in sm_90a, which no other architecture can run.
add_library(anygemm_hopper OBJECT hopper/byte_product.cu)
set_target_properties(anygemm_hopper PROPERTIES CUDA_ARCHITECTURES OFF)
target_compile_options(anygemm_hopper PRIVATE ${kernel_flags} -gencode=arch=compute_90a,code=sm_90a)
target_link_libraries(anygemm_hopper PRIVATE anygemm_residue)

set(cuda_kernels ${portable_kernels} kernels/certify.cu kernels/fold.cu kernels/join.cu kernels/repair.cu
                 kernels/split.cu kernels/survey.cu)
# The driver loads a file whole, which slows a program's first call, so this is only for CI.
if(DEFINED ENV{ANYGEMM_JOIN_KERNELS})
  list(REMOVE_ITEM cuda_kernels kernels/skinny.cu)
  join_kernels(joined_kernels.cu ${cuda_kernels})
  set(cuda_kernels ${CMAKE_CURRENT_BINARY_DIR}/joined_kernels.cu kernels/skinny.cu)
endif()

add_library(anygemm_cuda MODULE
  ${shared_sources} cuda/backend.cpp cuda/cublas.cpp cuda/platform.cpp cuda/recipes.cpp residue_kernels.cpp
  ${cuda_kernels})
target_compile_options(anygemm_cuda PRIVATE ${kernel_flags})
# A private, static runtime keeps our errors out of the application's cudaGetLastError.
target_link_libraries(anygemm_cuda PRIVATE
  anygemm_hopper anygemm_residue CUDA::cudart_static CUDA::cublas CUDA::cublasLt CUDA::cuda_driver)
target_link_options(anygemm_cuda PRIVATE LINKER:--exclude-libs,ALL)
