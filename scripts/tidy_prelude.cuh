// Intrinsics that nvcc has and clang's CUDA headers lack, declared so that clang-tidy can parse the kernels.
#pragma once
#pragma clang system_header

template <class T>
__device__ void __stcs(T* address, T value);
template <class T>
__device__ T __ldcs(const T* address);
