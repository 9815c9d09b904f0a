/* The C interface. It is C99 and C++, and safe to call from many threads. */
#ifndef ANYGEMM_ANYGEMM_H
#define ANYGEMM_ANYGEMM_H

/* NOLINTBEGIN(modernize-*): this is C. */

#include <stdint.h>

#include "anygemm/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Enumerations travel as int32_t, so that their size is fixed and a wrong value can be reported. */

/** C is untouched after any failure but the last two. */
typedef int32_t anygemm_status;
enum {
  ANYGEMM_SUCCESS = 0,
  ANYGEMM_INVALID_ARGUMENT = 1, /**< Shapes, types, pointers or overlap. */
  ANYGEMM_INVALID_SETTING = 2,  /**< An option or an ANYGEMM_* variable. */
  ANYGEMM_NO_DEVICE = 3,        /**< The selector matches nothing usable. */
  ANYGEMM_OUT_OF_MEMORY = 4,
  ANYGEMM_DEVICE_FAILURE = 5, /**< The driver or the vendor's library reported an error. */
  ANYGEMM_INTERNAL_ERROR = 6
};

/** A and B have one type. C has it too, but is FLOAT32 for the 16-bit floats and INT32 for INT8. */
typedef int32_t anygemm_type;
enum {
  ANYGEMM_FLOAT32 = 1,
  ANYGEMM_FLOAT64 = 2,
  ANYGEMM_COMPLEX64 = 3,
  ANYGEMM_COMPLEX128 = 4,
  ANYGEMM_FLOAT16 = 5,
  ANYGEMM_BFLOAT16 = 6,
  ANYGEMM_INT8 = 7,
  ANYGEMM_INT32 = 8
};

/** The values are those of CBLAS. */
typedef int32_t anygemm_layout;
enum { ANYGEMM_ROW_MAJOR = 101, ANYGEMM_COL_MAJOR = 102 };

/** The values are those of CBLAS. */
typedef int32_t anygemm_op;
enum { ANYGEMM_NO_TRANS = 111, ANYGEMM_TRANS = 112, ANYGEMM_CONJ_TRANS = 113, ANYGEMM_CONJ_NO_TRANS = 114 };

/** How double and complex double products are computed on a GPU. */
typedef int32_t anygemm_route;
enum { ANYGEMM_ROUTE_UNSET = 0, ANYGEMM_ROUTE_AUTO = 1, ANYGEMM_ROUTE_VENDOR = 2, ANYGEMM_ROUTE_RESIDUE = 3 };

/** Who multiplies the residue route's bytes. */
typedef int32_t anygemm_int8_kernel;
enum { ANYGEMM_INT8_KERNEL_UNSET = 0, ANYGEMM_INT8_KERNEL_AUTO = 1, ANYGEMM_INT8_KERNEL_VENDOR = 2 };

/** An option left zero takes the value of its environment variable, or else the default. */
typedef struct anygemm_options {
  const char* devices; /**< ANYGEMM_DEVICES: a selector such as "cpu" or "gpu:name=H200". */
  int32_t has_memory;  /**< Whether `memory` is set; a budget of 0 is a budget too. */
  int64_t memory;      /**< ANYGEMM_MEMORY: the most bytes of workspace on a device. */
  anygemm_route route;
  anygemm_int8_kernel int8_kernel;
} anygemm_options;

/** The CPU leaves the GPU fields empty or zero. No string is null. */
typedef struct anygemm_device_info {
  const char* backend; /**< "cpu" or "cuda". */
  const char* name;
  const char* uuid;
  const char* pci;
  int64_t memory_bytes;
  int32_t index;        /**< A GPU's ordinal in this process; it can change between boots. */
  int32_t architecture; /**< Compute capability: 90 for 9.0. */
  int32_t processors;   /**< Multiprocessors, or the CPU threads that the process may use. */
} anygemm_device_info;

/** A matrix as it is stored, and the `op` with which it enters the product. Distances are in elements. */
typedef struct anygemm_matrix {
  const void* data; /**< In any kind of memory. C's is written. */
  anygemm_type type;
  anygemm_layout layout;
  anygemm_op op;
  int64_t rows;
  int64_t cols;
  int64_t ld;
  int64_t batch_stride; /**< From one member to the next. With 0, one A or B serves the whole batch. */
} anygemm_matrix;

/** Rounded to C's type. */
typedef struct anygemm_scalar {
  double re;
  double im;
} anygemm_scalar;

typedef struct anygemm_call_options {
  int32_t has_stream; /**< Whether `stream` is set; the null stream is a stream too. Without one the call waits. */
  void* stream;       /**< A `cudaStream_t`. With all operands on its device the call may return before C is ready. */
  /** If not null, called on the calling thread with the share of the work done. It must not call anygemm. */
  void (*progress)(double done, void* user_data);
  void* user_data;
} anygemm_call_options;

/** What a call did. */
typedef struct anygemm_report {
  anygemm_route route;     /**< RESIDUE if any entry came from residues, else VENDOR. */
  int32_t moduli;          /**< The most that any block used. */
  int64_t refused_entries; /**< Entries of C that the certificate sent to native arithmetic, a block of k. */
  int64_t workspace_bytes;
  int64_t staged_bytes; /**< Copied between the operands and the workspace, both ways. */
} anygemm_report;

/** A device and its settings. A null context stands for one with default options, made on first use. */
typedef struct anygemm_context anygemm_context;

ANYGEMM_API const char* anygemm_version(void);

/** Why this thread's latest call with a status failed; empty if it did not. Valid until its next such call. */
ANYGEMM_API const char* anygemm_error_message(void);

/** `options` may be null. On failure `*context` is null. */
ANYGEMM_API anygemm_status anygemm_context_create(const anygemm_options* options, anygemm_context** context);

/** Does nothing for a null context. */
ANYGEMM_API void anygemm_context_destroy(anygemm_context* context);

/** The strings live as long as the context. */
ANYGEMM_API anygemm_status anygemm_context_device(const anygemm_context* context, anygemm_device_info* device);

/** Counts the GPUs and the CPU, which comes last, and describes the first `capacity`. The strings never expire. */
ANYGEMM_API anygemm_status anygemm_list_devices(anygemm_device_info* devices, int32_t capacity, int32_t* count);

/** op(C) = alpha op(A) op(B) + beta op(C), for each of `batch` members. `call` and `report` may be null. */
ANYGEMM_API anygemm_status anygemm_gemm(const anygemm_context* context, int64_t batch, anygemm_scalar alpha,
                                        const anygemm_matrix* a, const anygemm_matrix* b, anygemm_scalar beta,
                                        const anygemm_matrix* c, const anygemm_call_options* call,
                                        anygemm_report* report);

/* After the context, these take the arguments of cblas_sgemm and its kin, with 64-bit sizes. They wait for C. */

ANYGEMM_API anygemm_status anygemm_sgemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a,
                                         anygemm_op op_b, int64_t m, int64_t n, int64_t k, float alpha, const float* a,
                                         int64_t lda, const float* b, int64_t ldb, float beta, float* c, int64_t ldc);

ANYGEMM_API anygemm_status anygemm_dgemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a,
                                         anygemm_op op_b, int64_t m, int64_t n, int64_t k, double alpha,
                                         const double* a, int64_t lda, const double* b, int64_t ldb, double beta,
                                         double* c, int64_t ldc);

ANYGEMM_API anygemm_status anygemm_cgemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a,
                                         anygemm_op op_b, int64_t m, int64_t n, int64_t k, const void* alpha,
                                         const void* a, int64_t lda, const void* b, int64_t ldb, const void* beta,
                                         void* c, int64_t ldc);

ANYGEMM_API anygemm_status anygemm_zgemm(const anygemm_context* context, anygemm_layout layout, anygemm_op op_a,
                                         anygemm_op op_b, int64_t m, int64_t n, int64_t k, const void* alpha,
                                         const void* a, int64_t lda, const void* b, int64_t ldb, const void* beta,
                                         void* c, int64_t ldc);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif
