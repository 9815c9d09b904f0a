#include <cublas_v2.h>
#include <dlfcn.h>

#include <string>
#include <type_traits>

#include "anygemm/error.hpp"
#include "core/types.hpp"
#include "gpu/blas.hpp"
#include "gpu/cuda/cublas_terms.hpp"
#include "gpu/cuda/recipes.hpp"

namespace anygemm::gpu {
namespace {

/// A routine of the cuBLAS that made our handles. By its plain name, or through `dlsym`, it could be a preloaded
/// stand-in's, such as our own.
template <class Routine>
Routine* unhooked(const char* name) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&cublasCreate_v2), &library);
  const std::string version = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  void* routine = dlvsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name, version.c_str());
  if (routine == nullptr) throw Error(Status::no_device, std::string("this cuBLAS has no ") + name);
  return reinterpret_cast<Routine*>(routine);
}

struct Routines {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ANYGEMM_ROUTINE(name) decltype(&::name) name = unhooked<decltype(::name)>(#name)
  ANYGEMM_ROUTINE(cublasGemmEx_64);
  ANYGEMM_ROUTINE(cublasGemmStridedBatchedEx_64);
  ANYGEMM_ROUTINE(cublasDsyrk_v2_64);
  ANYGEMM_ROUTINE(cublasZsyrk_v2_64);
  ANYGEMM_ROUTINE(cublasZherk_v2_64);
  ANYGEMM_ROUTINE(cublasDtrsm_v2_64);
  ANYGEMM_ROUTINE(cublasZtrsm_v2_64);
#undef ANYGEMM_ROUTINE
};

const Routines& own() {
  static const Routines routines;
  return routines;
}

cublasFillMode_t fill_mode(bool lower) { return lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER; }

/// A scalar as cuBLAS declares it. A real `V` takes the real part.
template <class V>
V vendor_scalar(Scalar x) {
  if constexpr (std::is_floating_point_v<V>)
    return static_cast<V>(x.real());
  else
    return {static_cast<decltype(V::x)>(x.real()), static_cast<decltype(V::y)>(x.imag())};
}

template <class Factor, class V>
cublasStatus_t call(cublasStatus_t (*routine)(cublasHandle_t, cublasFillMode_t, cublasOperation_t, Index, Index,
                                              const Factor*, const V*, Index, const Factor*, V*, Index),
                    cublasHandle_t handle, const Update& update) {
  const Product& p = update.product;
  const auto alpha = vendor_scalar<Factor>(p.alpha);
  const auto beta = vendor_scalar<Factor>(with_plain_zero(p.beta));
  return routine(handle, fill_mode(update.lower), operation_on(p.a), p.c.rows, p.a.cols, &alpha,
                 static_cast<const V*>(p.a.data), p.a.ld, &beta, static_cast<V*>(p.c.data), p.c.ld);
}

template <class V>
cublasStatus_t call(cublasStatus_t (*routine)(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t,
                                              cublasDiagType_t, Index, Index, const V*, const V*, Index, V*, Index),
                    cublasHandle_t handle, const Solve& solve) {
  const Matrix& a = solve.a.matrix;
  const Matrix& b = solve.b;
  const auto alpha = vendor_scalar<V>(solve.alpha);
  return routine(handle, solve.side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT,
                 fill_mode(solve.a.lower != a.row_major), operation_on(a),
                 solve.a.unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, b.rows, b.cols, &alpha,
                 static_cast<const V*>(a.data), a.ld, static_cast<V*>(b.data), b.ld);
}

class Cublas final : public Blas {
 public:
  Cublas() {
    check(cublasCreate(&handle_), "cublasCreate");
    recipes_.start();
  }
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas() override { cublasDestroy(handle_); }

  void set_stream(Stream stream) override {
    check(cublasSetStream(handle_, stream), "cublasSetStream");
    stream_ = stream;
  }
  void gemm(const Product& product) override;
  void quick_gemm(const Product& product) override {
    if (!recipes_.launch(reinterpret_cast<cublasLtHandle_t>(handle_), product, stream_)) gemm(product);
  }
  void rank_update(const Update& update) override;
  void solve(const Solve& solve) override;

 private:
  Recipes recipes_;
  cublasHandle_t handle_ = nullptr;
  Stream stream_ = nullptr;
};

void Cublas::gemm(const Product& product) {
  const Matrix& a = product.a;
  const Matrix& b = product.b;
  const Matrix& c = product.c;
  visit_type(c.type, [&]<class T>(T) {
    alignas(sizeof(T)) const T alpha = scalar_as<T>(product.alpha);
    alignas(sizeof(T)) const T beta = scalar_as<T>(with_plain_zero(product.beta));
    if (c.batch > 1) {
      const cublasStatus_t status = own().cublasGemmStridedBatchedEx_64(
          handle_, operation_on(a), operation_on(b), c.rows, c.cols, a.cols, &alpha, a.data, data_type(a.type), a.ld,
          a.batch_stride, b.data, data_type(b.type), b.ld, b.batch_stride, &beta, c.data, data_type(c.type), c.ld,
          c.batch_stride, c.batch, compute_type(c.type), CUBLAS_GEMM_DEFAULT);
      // cuBLAS 13.1 turns down some valid strides, before it touches C. The members then go one by one.
      if (status != CUBLAS_STATUS_NOT_SUPPORTED) return check(status, "cublasGemmStridedBatchedEx");
    }
    for (Index member = 0; member < c.batch; ++member) {
      const auto of = [member](const Matrix& x) { return x.members(member, 1).data; };
      check(own().cublasGemmEx_64(handle_, operation_on(a), operation_on(b), c.rows, c.cols, a.cols, &alpha, of(a),
                                  data_type(a.type), a.ld, of(b), data_type(b.type), b.ld, &beta, of(c),
                                  data_type(c.type), c.ld, compute_type(c.type), CUBLAS_GEMM_DEFAULT),
            "cublasGemmEx");
    }
  });
}

void Cublas::rank_update(const Update& update) {
  const bool hermitian = update.symmetry == Symmetry::hermitian;
  const auto run = [&](auto routine) {
    check(call(routine, handle_, update), hermitian ? "cublasHerk" : "cublasSyrk");
  };
  switch (update.product.c.type) {
    case Type::f32: return run(cublasSsyrk_64);
    case Type::f64: return run(own().cublasDsyrk_v2_64);
    case Type::c64: return hermitian ? run(cublasCherk_64) : run(cublasCsyrk_64);
    default: return hermitian ? run(own().cublasZherk_v2_64) : run(own().cublasZsyrk_v2_64);
  }
}

void Cublas::solve(const Solve& solve) {
  const auto run = [&](auto routine) { check(call(routine, handle_, solve), "cublasTrsm"); };
  switch (solve.b.type) {
    case Type::f32: return run(cublasStrsm_64);
    case Type::f64: return run(own().cublasDtrsm_v2_64);
    case Type::c64: return run(cublasCtrsm_64);
    default: return run(own().cublasZtrsm_v2_64);
  }
}

}  // namespace

std::unique_ptr<Blas> make_blas() { return std::make_unique<Cublas>(); }

}  // namespace anygemm::gpu
