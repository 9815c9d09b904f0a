// To preload: a machine with two MI300As and a small Radeon. Work runs at once, rocBLAS is the system's BLAS, and
// kernels cannot run. rocBLAS and hipFFT are declared anew, with the plain numbers of AMD's headers.
#include "hip/mock.hpp"

#include <fcntl.h>
#include <hip/hip_runtime_api.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>

#include "anygemm/location.hpp"

using anygemm::Memory;

namespace {

struct Block {
  Memory memory;
  int device;
  std::size_t bytes;
  std::uint32_t id;
};

constexpr std::size_t kCardBytes = std::size_t{1} << 30;

anygemm::test::MockState state;
std::recursive_mutex mutex;
std::map<const char*, Block>& blocks = *new std::map<const char*, Block>;
thread_local int current_device = 0;

std::optional<Block> block_at(const void* address) {
  const std::scoped_lock lock(mutex);
  auto after = blocks.upper_bound(static_cast<const char*>(address));
  if (after == blocks.begin()) return {};
  const auto& [start, block] = *--after;
  return address < start + block.bytes ? std::optional(block) : std::nullopt;
}

hipError_t allocate(void** data, std::size_t bytes, Memory memory) {
  static std::uint32_t last_id = 0;
  const std::scoped_lock lock(mutex);
  if (bytes > kCardBytes) return hipErrorOutOfMemory;
  *data = std::aligned_alloc(256, (bytes + 255) / 256 * 256);
  blocks[static_cast<char*>(*data)] = {memory, current_device, bytes, ++last_id};
  if (memory == Memory::device) state.device_bytes += static_cast<long long>(bytes);
  return hipSuccess;
}

template <class Value>
hipError_t answer(Value* to, Value value) {
  *to = value;
  return hipSuccess;
}

struct Handle {
  int atomics = 1;
};

constexpr int kNotImplemented = 2;
constexpr int kInvalidValue = 11;

char letter(int value, int first, std::string_view letters) { return letters.at(value - first); }

}  // namespace

// NOLINTBEGIN(readability-named-parameter,readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
extern "C" {

anygemm::test::MockState* anygemm_mock_state() { return &state; }

int access(const char* path, int mode) noexcept {
  if (std::string_view(path) == "/proc/driver/nvidia") return -1;
  return std::string_view(path) == "/dev/kfd" ? 0 : faccessat(AT_FDCWD, path, mode, 0);
}

int hsa_system_get_info(int, void*) { return 0; }

hipError_t hipGetLastError() { return hipSuccess; }
hipError_t hipGetDeviceCount(int* count) { return answer(count, 3); }
hipError_t hipGetDevice(int* device) { return answer(device, current_device); }
hipError_t hipSetDevice(int device) { return answer(&current_device, device); }

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  *properties = {};
  std::snprintf(properties->name, sizeof properties->name, device < 2 ? "AMD Instinct MI300A" : "AMD Radeon Graphics");
  const std::string_view built = ANYGEMM_HIP_ARCHITECTURES;
  const std::string_view last = device < 2 ? built.substr(built.rfind("gfx")) : "gfx902";
  std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%.*s:xnack-", static_cast<int>(last.size()),
                last.data());
  properties->totalGlobalMem = kCardBytes;
  properties->multiProcessorCount = 228;
  properties->clockRate = 2'100'000;
  properties->memoryClockRate = 1'300'000;
  properties->memoryBusWidth = 8192;
  properties->canMapHostMemory = properties->managedMemory = 1;
  return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char* text, int size, int device) {
  std::snprintf(text, size, "000%d:01:00.0", device);
  return hipSuccess;
}

hipError_t hipDeviceGetUuid(hipUUID* uuid, hipDevice_t device) {
  std::string_view(device == 0 ? "0123456789abcdef" : "fedcba9876543210").copy(uuid->bytes, sizeof uuid->bytes);
  return hipSuccess;
}

hipError_t hipMalloc(void** data, std::size_t bytes) { return allocate(data, bytes, Memory::device); }
hipError_t hipMallocManaged(void** data, std::size_t bytes, unsigned) { return allocate(data, bytes, Memory::managed); }
hipError_t hipHostMalloc(void** data, std::size_t bytes, unsigned) { return allocate(data, bytes, Memory::pinned); }
hipError_t hipHostFree(void* data) { return hipFree(data); }

hipError_t hipFree(void* data) {
  const std::scoped_lock lock(mutex);
  const Block block = blocks.at(static_cast<char*>(data));
  if (block.memory == Memory::device) state.device_bytes -= static_cast<long long>(block.bytes);
  blocks.erase(static_cast<char*>(data));
  std::free(data);
  return hipSuccess;
}

/// It spares the buffers of the tests, which are freed later.
hipError_t hipDeviceReset() {
  const std::scoped_lock lock(mutex);
  std::erase_if(blocks, [](const auto& block) { return block.second.bytes == 1; });
  return hipSuccess;
}

hipError_t hipMemGetInfo(std::size_t* free, std::size_t* total) { return answer(free, *total = kCardBytes); }

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* address) {
  *attributes = {};
  const std::optional<Block> block = block_at(address);
  if (!block) return HIP_VERSION_MAJOR < 6 ? hipErrorInvalidValue : hipSuccess;
  *attributes = {{block->memory == Memory::device ? hipMemoryTypeDevice : hipMemoryTypeHost}, block->device};
  attributes->isManaged = block->memory == Memory::managed ? 1 : 0;
  return hipSuccess;
}

hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute attribute, hipDeviceptr_t address) {
  const std::optional<Block> block = block_at(address);
  if (!block || attribute != HIP_POINTER_ATTRIBUTE_BUFFER_ID) return hipErrorInvalidValue;
  return answer(static_cast<std::uint32_t*>(value), block->id);
}

hipError_t hipMemcpyAsync(void* to, const void* from, std::size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  return hipMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

hipError_t hipMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t bytes,
                            std::size_t runs, hipMemcpyKind, hipStream_t) {
  const std::scoped_lock lock(mutex);
  for (const auto& block : {block_at(to), block_at(from)}) {
    if (block && block->memory == Memory::managed) ++state.copies_of_managed;
  }
  for (std::size_t run = 0; run < runs; ++run) {
    std::memcpy(static_cast<char*>(to) + run * to_pitch, static_cast<const char*>(from) + run * from_pitch, bytes);
  }
  return hipSuccess;
}

hipError_t hipEventCreateWithFlags(hipEvent_t*, unsigned) { return hipSuccess; }
hipError_t hipEventDestroy(hipEvent_t) { return hipSuccess; }
hipError_t hipEventRecord(hipEvent_t, hipStream_t) { return hipSuccess; }
hipError_t hipEventQuery(hipEvent_t) { return hipSuccess; }
hipError_t hipEventSynchronize(hipEvent_t) { return hipSuccess; }
hipError_t hipStreamCreateWithFlags(hipStream_t*, unsigned) { return hipSuccess; }
hipError_t hipStreamDestroy(hipStream_t) { return hipSuccess; }
hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned) { return hipSuccess; }
hipError_t hipStreamSynchronize(hipStream_t) { return hipSuccess; }

int rocblas_create_handle(Handle** handle) { return answer(handle, new Handle); }
int rocblas_set_atomics_mode(Handle* handle, int mode) { return answer(&handle->atomics, mode); }
int rocblas_set_stream(Handle*, hipStream_t) { return 0; }
const char* rocblas_status_to_string(int status) { return status == kNotImplemented ? "not implemented" : "invalid"; }
int rocblas_destroy_handle(Handle* handle) {
  delete handle;
  return 0;
}

using Gemm = void(const char*, const char*, const int*, const int*, const int*, const void*, const void*, const int*,
                  const void*, const int*, const void*, void*, const int*);
using Syrk = void(const char*, const char*, const int*, const int*, const void*, const void*, const int*, const void*,
                  void*, const int*);
using Trsm = void(const char*, const char*, const char*, const char*, const int*, const int*, const void*, const void*,
                  const int*, void*, const int*);
Gemm sgemm_, dgemm_, cgemm_, zgemm_;

int rocblas_gemm_strided_batched_ex(Handle* handle, int op_a, int op_b, int m, int n, int k, const void* alpha,
                                    const char* a, int a_type, int lda, std::int64_t a_stride, const char* b,
                                    int b_type, int ldb, std::int64_t b_stride, const void* beta, const char* c,
                                    int c_type, int ldc, std::int64_t c_stride, char* d, int d_type, int ldd,
                                    std::int64_t d_stride, int batch, int compute_type, int algorithm, int solution,
                                    unsigned flags) {
  static const std::map<int, std::pair<Gemm*, int>> kTypes = {
      {151, {sgemm_, 4}}, {152, {dgemm_, 8}}, {154, {cgemm_, 8}}, {155, {zgemm_, 16}}};
  if (!kTypes.contains(a_type)) return kNotImplemented;
  const auto fits = [](std::int64_t runs, int ld) { return (runs - 1) * ld < INT32_MAX; };
  if (handle->atomics != 0 || b_type != a_type || c_type != a_type || d_type != a_type || compute_type != a_type ||
      c != d || ldc != ldd || c_stride != d_stride || batch > 65535 || algorithm != 0 || solution != 0 || flags != 0 ||
      !fits(op_a == 111 ? k : m, lda) || !fits(op_b == 111 ? n : k, ldb) || !fits(n, ldc)) {
    return kInvalidValue;
  }
  const std::scoped_lock lock(mutex);
  state.device_of_last_gemm = current_device;
  const auto [gemm, size] = kTypes.at(a_type);
  const std::array ops{letter(op_a, 111, "NTC"), letter(op_b, 111, "NTC")};
  for (std::int64_t member = 0; member < batch; ++member) {
    gemm(ops.data(), &ops[1], &m, &n, &k, alpha, a + member * a_stride * size, &lda, b + member * b_stride * size, &ldb,
         beta, d + member * d_stride * size, &ldd);
  }
  return 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define MOCK_SYRK(name)                                                                                  \
  Syrk name##_;                                                                                          \
  int rocblas_##name(Handle*, int fill, int op, int n, int k, const void* alpha, const void* a, int lda, \
                     const void* beta, void* c, int ldc) {                                               \
    const std::array letters{letter(fill, 121, "UL"), letter(op, 111, "NTC")};                           \
    name##_(&letters[0], &letters[1], &n, &k, alpha, a, &lda, beta, c, &ldc);                            \
    return 0;                                                                                            \
  }                                                                                                      \
  static_assert(true)
MOCK_SYRK(ssyrk);
MOCK_SYRK(dsyrk);
MOCK_SYRK(csyrk);
MOCK_SYRK(zsyrk);
MOCK_SYRK(cherk);
MOCK_SYRK(zherk);

// It says that it was short of scratch memory, which is no failure.
#define MOCK_TRSM(name)                                                                                  \
  Trsm name##_;                                                                                          \
  int rocblas_##name(Handle*, int side, int fill, int op, int diagonal, int m, int n, const void* alpha, \
                     const void* a, int lda, void* b, int ldb) {                                         \
    const std::array letters{letter(side, 141, "LR"), letter(fill, 121, "UL"), letter(op, 111, "NTC"),   \
                             letter(diagonal, 131, "NU")};                                               \
    name##_(&letters[0], &letters[1], &letters[2], &letters[3], &m, &n, alpha, a, &lda, b, &ldb);        \
    return 7;                                                                                            \
  }                                                                                                      \
  static_assert(true)
MOCK_TRSM(strsm);
MOCK_TRSM(dtrsm);
MOCK_TRSM(ctrsm);
MOCK_TRSM(ztrsm);
// NOLINTEND(bugprone-macro-parentheses)

// A plan is the number of its type.
int hipfftCreate(int** plan) { return answer(plan, new int); }
int hipfftDestroy(const int* plan) {
  delete plan;
  ++state.fft_plans_destroyed;
  return 0;
}
int hipfftSetAutoAllocation(int*, int allocates) { return allocates; }
int hipfftSetStream(int*, hipStream_t) { return 0; }
int hipfftSetWorkArea(int*, void*) { return 0; }
int hipfftMakePlanMany64(int* plan, int, long long*, long long*, long long, long long, long long*, long long, long long,
                         int type, long long batch, std::size_t* workspace) {
  *plan = type;
  return answer<std::size_t>(workspace, 256 * batch);
}
int hipfftExecZ2Z(const int* plan, void*, void*, int direction) {
  state.fft_type = *plan;
  return answer(&state.fft_direction, direction);
}
int hipfftExecC2C() { return 14; }
int hipfftExecR2C() { return 14; }
int hipfftExecC2R() { return 14; }
int hipfftExecD2Z() { return 14; }
int hipfftExecZ2D() { return 14; }
}
// NOLINTEND(readability-named-parameter,readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
