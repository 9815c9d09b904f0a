#include "gpu/gpu_device.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>
#include <limits>
#include <utility>

#include "anygemm/error.hpp"
#include "core/settings.hpp"
#include "gpu/gpu_queue.hpp"

namespace anygemm::gpu {
namespace {

Index pool_bytes(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
  std::uint64_t bytes = 0;
  check(cudaMemPoolGetAttribute(pool, attribute, &bytes), "cudaMemPoolGetAttribute");
  return static_cast<Index>(bytes);
}

cudaError_t allocate_kind(Memory memory, Index bytes, void*& data) {
  switch (memory) {
    case Memory::pinned: return cudaHostAlloc(&data, bytes, cudaHostAllocPortable);
    case Memory::managed: return cudaMallocManaged(&data, bytes);
    case Memory::device: return cudaMalloc(&data, bytes);
    case Memory::pageable: data = std::aligned_alloc(256, round_up(bytes, 256));
  }
  return data == nullptr ? cudaErrorMemoryAllocation : cudaSuccess;
}

void free_kind(Memory memory, void* data) {
  if (memory == Memory::pageable) return std::free(data);
  (memory == Memory::pinned ? cudaFreeHost : cudaFree)(data);
}

}  // namespace

GpuDevice::GpuDevice(DeviceInfo info) : info_(std::move(info)) {
  CUdevice device = 0;
  check(cuDeviceGet(&device, info_.index), "cuDeviceGet");
  check(cuDevicePrimaryCtxRetain(&context_, device), "cuDevicePrimaryCtxRetain");
  check(cuCtxGetId(context_, &context_id_), "cuCtxGetId");
  const CurrentContext current(context_);

  // The pool keeps what is released, which makes the next call's workspace free to get. The driver takes unused pool
  // memory back when any other allocation of the process would fail.
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, info_.index};
  check(cudaMemPoolCreate(&pool_, &properties), "cudaMemPoolCreate");
  std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep), "cudaMemPoolSetAttribute");

  // Start cuBLAS now, before the application can fill the card.
  blas_.give_back(blas_.take(cudaStreamPerThread, false), false);
}

void GpuDevice::check_not_reset() const {
  unsigned long long id = 0;
  const CUresult status = cuCtxGetId(context_, &id);
  if (status == CUDA_ERROR_CONTEXT_IS_DESTROYED || (status == CUDA_SUCCESS && id != context_id_)) {
    throw Error(Status::no_device, "the program has reset the GPU, which anygemm cannot use after that");
  }
}

Index GpuDevice::available_bytes() {
  check_not_reset();
  const CurrentContext current(context_);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return static_cast<Index>(free) + pool_bytes(pool_, cudaMemPoolAttrReservedMemCurrent);
}

Allocation GpuDevice::allocate(Memory memory, Index bytes) {
  check_not_reset();
  const CurrentContext current(context_);
  void* data = nullptr;
  const cudaError_t status = allocate_kind(memory, std::max<Index>(bytes, 1), data);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw Error(Status::out_of_memory, fmt::format("no room for {}", format_bytes(bytes)));
  }
  check(status, "allocation");
  return {data, [context = context_, memory](void* address) {
            const CurrentContext owner(context);
            free_kind(memory, address);
          }};
}

std::unique_ptr<Queue> GpuDevice::open_queue(std::optional<void*> stream) {
  check_not_reset();
  return make_queue(*this, stream);
}

std::unique_ptr<Queue> GpuDevice::open_side_queue() {
  check_not_reset();
  return make_side_queue(*this);
}

void GpuDevice::finish_all() {
  check_not_reset();
  const CurrentContext current(context_);
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
}

}  // namespace anygemm::gpu
