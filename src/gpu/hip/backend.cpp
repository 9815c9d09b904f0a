// The plug-in's entry: listing GPUs and telling kinds of memory apart.
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "anygemm/error.hpp"
#include "anygemm/export.h"
#include "core/amd.hpp"
#include "core/device.hpp"
#include "core/driver.hpp"
#include "core/text.hpp"
#include "gpu/gpu_device.hpp"
#include "gpu/hip/memory.hpp"
#include "gpu/hip/rocblas.hpp"

namespace anygemm::gpu {
namespace {

/// Without features, as in "gfx90a:sramecc+:xnack-". Zero if it cannot be read.
int architecture_in(std::string_view target) {
  consume(target, "gfx");
  return parse_natural(split(target, ':').front(), 16).value_or(0);
}

DeviceInfo describe(int index) {
  hipDeviceProp_t properties{};
  std::array<char, 32> pci{};
  hipUUID uuid{};
  check(hipGetDeviceProperties(&properties, index), "hipGetDeviceProperties");
  check(hipDeviceGetPCIBusId(pci.data(), pci.size(), index), "hipDeviceGetPCIBusId");
  check(hipDeviceGetUuid(&uuid, index), "hipDeviceGetUuid");
  const int architecture = architecture_in(properties.gcnArchName);
  const std::string digits(std::begin(uuid.bytes), std::ranges::find(uuid.bytes, '\0'));  // They come as text.
  const bool has_hbm3 = architecture >= 0x940 && architecture < 0x1000;
  const double transfers_per_second = (has_hbm3 ? 4e3 : 2e3) * properties.memoryClockRate;
  return {.backend = std::string(kAmdBackend),
          .index = index,
          .name = properties.name,
          .uuid = "GPU-" + digits,
          .pci = pci.data(),
          .memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem),
          .architecture = architecture,
          .processors = properties.multiProcessorCount,
          .clock_hz = 1e3 * properties.clockRate,
          .bytes_per_second = transfers_per_second * properties.memoryBusWidth / 8,
          .addresses_pinned = properties.canMapHostMemory != 0,
          .addresses_managed = properties.managedMemory != 0,
          .addresses_pageable = properties.pageableMemoryAccess != 0};  // It follows HSA_XNACK.
}

/// HIP and rocBLAS end the process when they find no kernel for a GPU, such as the one inside a desktop's CPU.
bool has_kernels(const DeviceInfo& device) {
  return std::ranges::contains(split(ANYGEMM_HIP_ARCHITECTURES, ','), device.architecture, architecture_in);
}

Error lack_of_kernels(const DeviceInfo& device) {
  return {Status::no_device,
          fmt::format("{} is a gfx{:x}, but this build is for {}; add it to CMake's ANYGEMM_HIP_ARCHITECTURES",
                      device.name, device.architecture, ANYGEMM_HIP_ARCHITECTURES)};
}

class HipBackend final : public Backend {
 public:
  std::vector<DeviceInfo> devices() override {
    int count = 0;
    check(hipGetDeviceCount(&count), "starting HIP");
    std::vector<DeviceInfo> result;
    for (int index = 0; index < count; ++index) {
      if (DeviceInfo device = describe(index); has_kernels(device)) result.push_back(std::move(device));
    }
    if (result.empty()) throw lack_of_kernels(describe(0));
    load_rocblas();
    return result;
  }

  std::unique_ptr<Device> open(int index) override {
    const DeviceInfo device = describe(index);
    if (!has_kernels(device)) throw lack_of_kernels(device);
    return std::make_unique<GpuDevice>(device);
  }

  Location locate(const void* address, Index bytes) override {
    return hsa_is_idle(hsa_query_) ? Location{} : location_of(address, bytes);
  }

 private:
  void* hsa_query_ = dlsym(RTLD_DEFAULT, kHsaQuery);
};

}  // namespace
}  // namespace anygemm::gpu

extern "C" ANYGEMM_API anygemm::Backend* anygemm_backend_v1() { return new anygemm::gpu::HipBackend; }
