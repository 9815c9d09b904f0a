// The C interface, over the public C++ one.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <complex>
#include <cstdio>
#include <cstring>
#include <exception>
#include <new>
#include <optional>
#include <utility>

#include "anygemm/anygemm.h"
#include "anygemm/anygemm.hpp"

struct anygemm_context {
  anygemm::Context context;
};

namespace anygemm {
namespace {

// The C values follow the C++ ones in order.
static_assert(static_cast<int>(Status::invalid_argument) == ANYGEMM_INVALID_ARGUMENT);
static_assert(static_cast<int>(Status::device_failure) == ANYGEMM_DEVICE_FAILURE);
static_assert(static_cast<int>(Type::i32) == ANYGEMM_INT32 - ANYGEMM_FLOAT32);
static_assert(static_cast<int>(Route::residue) == ANYGEMM_ROUTE_RESIDUE - ANYGEMM_ROUTE_AUTO);
static_assert(static_cast<int>(Int8Kernel::vendor) == ANYGEMM_INT8_KERNEL_VENDOR - ANYGEMM_INT8_KERNEL_AUTO);

/// Of fixed size, so that recording a failure cannot fail.
thread_local std::array<char, 4096> message;

anygemm_status fail(anygemm_status status, const char* cause) noexcept {
  std::snprintf(message.data(), message.size(), "%s", cause);
  return status;
}

template <class Body>
anygemm_status guarded(const Body& body) noexcept {
  try {
    body();
    message.front() = '\0';
    return ANYGEMM_SUCCESS;
  } catch (const Error& error) {
    return fail(static_cast<anygemm_status>(error.status()), error.what());
  } catch (const std::bad_alloc&) {
    return fail(ANYGEMM_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return fail(ANYGEMM_INTERNAL_ERROR, error.what());
  } catch (...) {
    return fail(ANYGEMM_INTERNAL_ERROR, "an exception of unknown type");
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(Status::invalid_argument, fmt::format("{} is a null pointer", name));
  return *pointer;
}

/// Never destroyed, since the driver may shut down first at exit. If making it fails, the next call tries again.
const Context& context_of(const anygemm_context* given) {
  if (given != nullptr) return given->context;
  static const Context* const process_wide = new Context();
  return *process_wide;
}

/// Zero is unset; the values of `Enum` follow from 1 to `last`.
template <class Enum>
std::optional<Enum> option_of(std::int32_t value, std::int32_t last, const char* name) {
  if (value == 0) return {};
  if (value > 0 && value <= last) return static_cast<Enum>(value - 1);
  throw Error(Status::invalid_setting,
              fmt::format("the {0} option is {1}, but must be an anygemm_{0}, from 0 to {2}", name, value, last));
}

Options options_of(const anygemm_options& given) {
  Options options{.route = option_of<Route>(given.route, ANYGEMM_ROUTE_RESIDUE, "route"),
                  .int8 = option_of<Int8Kernel>(given.int8_kernel, ANYGEMM_INT8_KERNEL_VENDOR, "int8_kernel")};
  if (given.devices != nullptr) options.devices = given.devices;
  if (given.has_memory != 0) options.memory = given.memory;
  return options;
}

CallOptions call_of(const anygemm_call_options& given) {
  CallOptions call;
  if (given.has_stream != 0) call.stream = given.stream;
  if (given.progress != nullptr) call.progress = [&given](double done) { given.progress(done, given.user_data); };
  return call;
}

constexpr bool transposes(anygemm_op op) { return op == ANYGEMM_TRANS || op == ANYGEMM_CONJ_TRANS; }

Matrix matrix_of(const anygemm_matrix* pointer, std::int64_t batch, const char* name) {
  const anygemm_matrix& x = required(pointer, name);
  const auto check = [name](const char* field, std::int32_t value, std::int32_t first, std::int32_t last) {
    if (value >= first && value <= last) return;
    throw Error(Status::invalid_argument,
                fmt::format("gemm: the {0} of {1} is {2}, but must be an anygemm_{0}, from {3} to {4}", field, name,
                            value, first, last));
  };
  check("type", x.type, ANYGEMM_FLOAT32, ANYGEMM_INT32);
  check("layout", x.layout, ANYGEMM_ROW_MAJOR, ANYGEMM_COL_MAJOR);
  check("op", x.op, ANYGEMM_NO_TRANS, ANYGEMM_CONJ_NO_TRANS);
  const Matrix stored{.data = const_cast<void*>(x.data),
                      .type = static_cast<Type>(x.type - ANYGEMM_FLOAT32),
                      .rows = x.rows,
                      .cols = x.cols,
                      .ld = x.ld,
                      .row_major = x.layout == ANYGEMM_ROW_MAJOR,
                      .conjugated = x.op == ANYGEMM_CONJ_TRANS || x.op == ANYGEMM_CONJ_NO_TRANS,
                      .batch = batch,
                      .batch_stride = x.batch_stride};
  return transposes(x.op) ? stored.t() : stored;
}

anygemm_device_info to_c(const DeviceInfo& device) {
  return {device.backend.c_str(), device.name.c_str(), device.uuid.c_str(), device.pci.c_str(),
          device.memory_bytes,    device.index,        device.architecture, device.processors};
}

anygemm_report to_c(const Report& report) {
  return {static_cast<anygemm_route>(report.route) + ANYGEMM_ROUTE_AUTO, report.moduli, report.refused_entries,
          report.workspace_bytes, report.staged_bytes};
}

template <class T>
anygemm_status blas_gemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a, anygemm_op op_b,
                         std::int64_t m, std::int64_t n, std::int64_t k, const void* alpha, const void* a,
                         std::int64_t lda, const void* b, std::int64_t ldb, const void* beta, void* c,
                         std::int64_t ldc) {
  const auto scalar = [](const void* pointer, const char* name) {
    T value;
    std::memcpy(&value, &required(static_cast<const char*>(pointer), name), sizeof value);
    return std::complex<double>(value);
  };
  const auto operand = [layout](const void* data, anygemm_op op, std::int64_t rows, std::int64_t cols, std::int64_t ld,
                                const char* name) {
    if (transposes(op)) std::swap(rows, cols);
    const anygemm_matrix x{data, static_cast<anygemm_type>(type_of<T>()) + ANYGEMM_FLOAT32, layout, op, rows, cols, ld};
    return matrix_of(&x, 1, name);
  };
  return guarded([&] {
    gemm(context_of(context), scalar(alpha, "alpha"), operand(a, op_a, m, k, lda, "A"),
         operand(b, op_b, k, n, ldb, "B"), scalar(beta, "beta"), operand(c, ANYGEMM_NO_TRANS, m, n, ldc, "C"));
  });
}

}  // namespace
}  // namespace anygemm

namespace ag = anygemm;

const char* anygemm_version() { return ag::version(); }

const char* anygemm_error_message() { return ag::message.data(); }

anygemm_status anygemm_context_create(const anygemm_options* options, anygemm_context** context) {
  return ag::guarded([&] {
    ag::required(context, "context") = nullptr;
    *context = new anygemm_context{ag::Context(options == nullptr ? ag::Options{} : ag::options_of(*options))};
  });
}

void anygemm_context_destroy(anygemm_context* context) { delete context; }

anygemm_status anygemm_context_device(const anygemm_context* context, anygemm_device_info* device) {
  return ag::guarded([&] { ag::required(device, "device") = ag::to_c(ag::context_of(context).device()); });
}

anygemm_status anygemm_list_devices(anygemm_device_info* devices, int32_t capacity, int32_t* count) {
  return ag::guarded([&] {
    static const auto* const inventory = new ag::Inventory(ag::inventory());
    ag::required(count, "count") = static_cast<int32_t>(inventory->devices.size());
    if (capacity > 0) ag::required(devices, "devices");
    for (int32_t i = 0; i < std::min(capacity, *count); ++i) devices[i] = ag::to_c(inventory->devices[i]);
  });
}

anygemm_status anygemm_gemm(const anygemm_context* context, int64_t batch, anygemm_scalar alpha,
                            const anygemm_matrix* a, const anygemm_matrix* b, anygemm_scalar beta,
                            const anygemm_matrix* c, const anygemm_call_options* call, anygemm_report* report) {
  return ag::guarded([&] {
    const ag::Report done = ag::gemm(ag::context_of(context), {alpha.re, alpha.im}, ag::matrix_of(a, batch, "A"),
                                     ag::matrix_of(b, batch, "B"), {beta.re, beta.im}, ag::matrix_of(c, batch, "C"),
                                     call == nullptr ? ag::CallOptions{} : ag::call_of(*call));
    if (report != nullptr) *report = ag::to_c(done);
  });
}

anygemm_status anygemm_sgemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a, anygemm_op op_b,
                             int64_t m, int64_t n, int64_t k, float alpha, const float* a, int64_t lda, const float* b,
                             int64_t ldb, float beta, float* c, int64_t ldc) {
  return ag::blas_gemm<float>(context, layout, op_a, op_b, m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc);
}

anygemm_status anygemm_dgemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a, anygemm_op op_b,
                             int64_t m, int64_t n, int64_t k, double alpha, const double* a, int64_t lda,
                             const double* b, int64_t ldb, double beta, double* c, int64_t ldc) {
  return ag::blas_gemm<double>(context, layout, op_a, op_b, m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc);
}

anygemm_status anygemm_cgemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a, anygemm_op op_b,
                             int64_t m, int64_t n, int64_t k, const void* alpha, const void* a, int64_t lda,
                             const void* b, int64_t ldb, const void* beta, void* c, int64_t ldc) {
  return ag::blas_gemm<std::complex<float>>(context, layout, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

anygemm_status anygemm_zgemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a, anygemm_op op_b,
                             int64_t m, int64_t n, int64_t k, const void* alpha, const void* a, int64_t lda,
                             const void* b, int64_t ldb, const void* beta, void* c, int64_t ldc) {
  return ag::blas_gemm<std::complex<double>>(context, layout, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
