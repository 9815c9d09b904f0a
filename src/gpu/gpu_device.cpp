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

Index GpuDevice::available_bytes() {
  const CurrentContext current(context_);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return static_cast<Index>(free) + pool_bytes(pool_, cudaMemPoolAttrReservedMemCurrent);
}

Allocation GpuDevice::allocate(Memory memory, Index bytes) {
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

std::unique_ptr<Queue> GpuDevice::open_queue(std::optional<void*> stream) { return make_queue(*this, stream); }

std::unique_ptr<Queue> GpuDevice::open_side_queue() { return make_side_queue(*this); }

void GpuDevice::finish_all() {
  const CurrentContext current(context_);
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
}

}  // namespace anygemm::gpu
