#include "callers.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <string>
#include <utility>

#include "anygemm/anygemm.h"
#include "anygemm/gemm.hpp"
#include "elements.hpp"
#include "installation.hpp"

namespace anygemm::cli {
namespace {

constexpr std::array kBlasTypes{Type::f32, Type::f64, Type::c64, Type::c128};
constexpr std::string_view kOperations = "NTC";

/// A function of one of the build's libraries, or of those that it links. The library stays loaded.
template <class Function>
Function* function_in(const char* library, const std::string& name) {
  void* handle = dlopen((folder_of_libraries() / library).c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* function = handle == nullptr ? nullptr : dlsym(handle, name.c_str());
  if (function == nullptr) throw Failure(Exit::not_found, fmt::format("--through needs {}: {}", library, dlerror()));
  return reinterpret_cast<Function*>(function);
}

/// The routine of each of `kBlasTypes`, whose name has one of `letters`.
template <class Function>
std::array<Function*, 4> typed_functions(const char* library, const char* before, const char* letters,
                                         const char* after) {
  std::array<Function*, kBlasTypes.size()> functions{};
  for (const Type type : kBlasTypes) {
    const auto index = static_cast<std::size_t>(type);
    functions.at(index) = function_in<Function>(library, fmt::format("{}{}{}", before, letters[index], after));
  }
  return functions;
}

/// Alpha and beta in the product's type.
struct Factors {
  explicit Factors(const BenchCase& product) {
    store_element(product.type, product.alpha, alpha);
    store_element(product.type, product.beta, beta);
  }

  alignas(sizeof(Scalar)) std::byte alpha[sizeof(Scalar)] = {};
  alignas(sizeof(Scalar)) std::byte beta[sizeof(Scalar)] = {};
};

int operation_number(char letter) { return static_cast<int>(kOperations.find(letter)); }

anygemm_matrix in_c_terms(const Matrix& x, char letter) {
  return {.data = x.data,
          .type = ANYGEMM_FLOAT32 + static_cast<int>(x.type),
          .layout = ANYGEMM_COL_MAJOR,
          .op = ANYGEMM_NO_TRANS + operation_number(letter),
          .rows = run_length(x),
          .cols = run_count(x),
          .ld = x.ld};
}

std::optional<Report> call_c(const Workload& x, std::optional<void*> stream) {
  const BenchCase& p = x.product();
  const anygemm_matrix a = in_c_terms(x.a(), p.transpositions.a);
  const anygemm_matrix b = in_c_terms(x.b(), p.transpositions.b);
  const anygemm_matrix c = in_c_terms(x.c(), 'N');
  const anygemm_call_options call{.has_stream = stream ? 1 : 0, .stream = stream.value_or(nullptr)};
  anygemm_report done{};
  const anygemm_status status =
      anygemm_gemm(nullptr, {p.alpha.real(), p.alpha.imag()}, &a, &b, {p.beta.real(), p.beta.imag()}, &c, &call, &done);
  if (status != ANYGEMM_SUCCESS) throw Error(static_cast<Status>(status), anygemm_error_message());
  return Report{.gpus = done.gpus,
                .route = static_cast<Route>(done.route - ANYGEMM_ROUTE_AUTO),
                .moduli = done.moduli,
                .refused_entries = done.refused_entries,
                .workspace_bytes = done.workspace_bytes,
                .staged_bytes = done.staged_bytes,
                .reason = done.reason};
}

Caller fortran_caller() {
  using Routine = void(int type, void* const* data, const Index* shapes, char trans_a, char trans_b,
                       const Scalar* alpha, const Scalar* beta, void* const* stream);
  auto* const routine = function_in<Routine>("libanygemm_fortran_caller.so", "anygemm_call_from_fortran");
  return [routine](const Workload& x, std::optional<void*> stream) {
    const BenchCase& p = x.product();
    const std::array data{x.a().data, x.b().data, x.c().data};
    const std::array shapes{x.a().ld, run_count(x.a()), run_length(x.a()),  //
                            x.b().ld, run_count(x.b()), run_length(x.b()),  //
                            x.c().ld, run_count(x.c()), run_length(x.c())};
    routine(static_cast<int>(p.type), data.data(), shapes.data(), p.transpositions.a, p.transpositions.b, &p.alpha,
            &p.beta, stream ? &*stream : nullptr);
    return std::nullopt;
  };
}

/// The sweep's sizes fit the 32 bits that most programs use.
struct Sizes {
  explicit Sizes(const Workload& x)
      : m(static_cast<int>(x.c().rows)),
        n(static_cast<int>(x.c().cols)),
        k(static_cast<int>(x.a().cols)),
        lda(static_cast<int>(x.a().ld)),
        ldb(static_cast<int>(x.b().ld)),
        ldc(static_cast<int>(x.c().ld)) {}

  int m, n, k, lda, ldb, ldc;
};

Caller blas_caller() {
  using In = const void*;
  using Routine = void(In, In, In, In, In, In, In, In, In, In, In, void*, In);
  return [routines = typed_functions<Routine>("libanygemm_blas.so", "", "sdcz", "gemm_")](const Workload& x,
                                                                                          std::optional<void*>) {
    const BenchCase& p = x.product();
    const Factors factors(p);
    const auto [m, n, k, lda, ldb, ldc] = Sizes(x);
    routines.at(static_cast<std::size_t>(p.type))(&p.transpositions.a, &p.transpositions.b, &m, &n, &k, factors.alpha,
                                                  x.a().data, &lda, x.b().data, &ldb, factors.beta, x.c().data, &ldc);
    return std::nullopt;
  };
}

void check_cublas(int status) {
  if (status != 0) throw Failure(Exit::device_failure, fmt::format("cuBLAS returned the status {}", status));
}

Caller cublas_caller(const Context& context) {
  if (context.device().backend != "cuda") throw Failure(Exit::no_device, "--through cublas needs an NVIDIA GPU");
  using In = const void*;
  using Routine = int(void*, int, int, int, int, int, In, In, int, In, int, In, void*, int);
  const auto routines = typed_functions<Routine>("libanygemm_cublas.so", "cublas", "SDCZ", "gemm_v2");
  auto* const create = function_in<int(void**)>("libanygemm_cuda.so", "cublasCreate_v2");
  auto* const set_stream = function_in<int(void*, void*)>("libanygemm_cuda.so", "cublasSetStream_v2");
  // As in a program, and for the vendor's turns, the handle's stream is set only when it changes.
  auto launch = [=, handle = static_cast<void*>(nullptr), last = std::optional<void*>()](const Workload& x,
                                                                                         void* stream) mutable {
    if (handle == nullptr) check_cublas(create(&handle));
    if (std::exchange(last, stream) != stream) check_cublas(set_stream(handle, stream));
    const BenchCase& p = x.product();
    const Factors factors(p);
    const auto [m, n, k, lda, ldb, ldc] = Sizes(x);
    check_cublas(routines.at(static_cast<std::size_t>(p.type))(
        handle, operation_number(p.transpositions.a), operation_number(p.transpositions.b), m, n, k, factors.alpha,
        x.a().data, lda, x.b().data, ldb, factors.beta, x.c().data, ldc));
  };
  return [launch](const Workload& x, std::optional<void*> stream) mutable {
    if (stream) {
      launch(x, *stream);
    } else {
      x.queue().lend_stream([&](void* lent) { launch(x, lent); });
      x.queue().finish();
    }
    return std::nullopt;
  };
}

}  // namespace

Caller caller_through(Interface interface, const Context& context, const Common& common) {
  for (const auto& [name, value] : common.variables) setenv(name.c_str(), value.c_str(), 1);
  switch (interface) {
    case Interface::c: return call_c;
    case Interface::fortran: return fortran_caller();
    case Interface::blas: return blas_caller();
    case Interface::cublas: return cublas_caller(context);
    case Interface::cpp: break;
  }
  return [&context](const Workload& x, std::optional<void*> stream) {
    return gemm(context, x.product().alpha, x.a(), x.b(), x.product().beta, x.c(), {stream});
  };
}

}  // namespace anygemm::cli
