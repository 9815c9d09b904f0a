/* The C interface to distributed matrices. Link libanygemm_mpi.so and libanygemm.so.
 *
 * Making a grid and every operation are collective, and return the same status on all ranks. Only a null grid, or a
 * null C, cannot be told to the others. Indices count from 0. */
#ifndef ANYGEMM_ANYGEMM_MPI_H
#define ANYGEMM_ANYGEMM_MPI_H

/* NOLINTBEGIN(modernize-*): this is C. */

#include <mpi.h>
#include <stdint.h>

#include "anygemm/anygemm.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Who carries operands in device memory between ranks. UNSET means ANYGEMM_TRANSPORT, or else AUTO. */
typedef int32_t anygemm_transport;
enum { ANYGEMM_TRANSPORT_UNSET = 0, ANYGEMM_TRANSPORT_AUTO = 1, ANYGEMM_TRANSPORT_MPI = 2, ANYGEMM_TRANSPORT_NCCL = 3 };

/** As a `source`: every row, or column, of the grid has all indices. */
enum { ANYGEMM_REPLICATED = -1 };

/** The ranks of a communicator in rows and columns. One thread at a time may use it. */
typedef struct anygemm_grid anygemm_grid;

/** How the rows, or the columns, of a matrix are dealt to those of a grid. */
typedef struct anygemm_axis {
  int64_t length;
  int64_t block;       /**< 1 is cyclic; 0 gives each row, or column, of the grid one block. */
  int32_t source;      /**< The row, or column, of the grid that has the first block; or ANYGEMM_REPLICATED. */
  int64_t first_block; /**< 0 for `block`. */
} anygemm_axis;

/** A submatrix, before any op. */
typedef struct anygemm_window {
  int64_t row;
  int64_t col;
  int64_t rows;
  int64_t cols;
} anygemm_window;

/** A distributed matrix as it is stored, and the `op` with which it enters a call. */
typedef struct anygemm_distributed {
  const anygemm_grid* grid;
  anygemm_axis rows;
  anygemm_axis cols;
  const void* data; /**< This rank's entries, column by column, in any memory. It may be null if there are none. */
  int64_t ld;
  anygemm_type type;
  anygemm_op op;
  const anygemm_window* window; /**< Null for the whole matrix. */
} anygemm_distributed;

/** How an operation is shared, and what it costs this rank. The strings never expire. */
typedef struct anygemm_sharing {
  const char* scheme;      /**< Such as "C stays put". */
  const char* transport;   /**< "none" if no operand moves, "MPI" or "NCCL". */
  int64_t steps;           /**< The local products, or sums, of a rank. */
  int64_t buffer_bytes;    /**< For panels and messages. The local products use the rest of the budget. */
  int64_t exchanged_bytes; /**< Of inputs that this rank gets from others, and results that it gives them. */
} anygemm_sharing;

/** With ANYGEMM_ROW_MAJOR, consecutive ranks fill the grid's rows. On failure `*grid` is null. */
ANYGEMM_API anygemm_status anygemm_grid_create(MPI_Comm communicator, int32_t rows, int32_t cols, anygemm_layout order,
                                               anygemm_transport transport, anygemm_grid** grid);
/** The same for a communicator's Fortran handle. */
ANYGEMM_API anygemm_status anygemm_grid_create_fortran(int32_t communicator, int32_t rows, int32_t cols,
                                                       anygemm_layout order, anygemm_transport transport,
                                                       anygemm_grid** grid);
/** Does nothing for a null grid. */
ANYGEMM_API void anygemm_grid_destroy(anygemm_grid* grid);
/** This rank's place. Not collective. */
ANYGEMM_API anygemm_status anygemm_grid_position(const anygemm_grid* grid, int32_t* row, int32_t* col);

/* Index arithmetic for an axis over the `parts` rows, or columns, of a grid. Bad arguments give -1. */

/** How many indices `part` has. */
ANYGEMM_API int64_t anygemm_numroc(const anygemm_axis* axis, int32_t parts, int32_t part);
/** The part that has `index`; 0 if all have. */
ANYGEMM_API int32_t anygemm_index_owner(const anygemm_axis* axis, int32_t parts, int64_t index);
/** The place of `index` among those of its owner. */
ANYGEMM_API int64_t anygemm_index_local(const anygemm_axis* axis, int32_t parts, int64_t index);
/** The index at the place `local` of `part`. */
ANYGEMM_API int64_t anygemm_index_global(const anygemm_axis* axis, int32_t parts, int32_t part, int64_t local);

/* Operations, on any layouts over the same ranks. `context`, `sharing` and `report` may be null. */

/** C = alpha A B + beta C. `report` tells of this rank's local products. */
ANYGEMM_API anygemm_status anygemm_pgemm(const anygemm_context* context, anygemm_scalar alpha,
                                         const anygemm_distributed* a, const anygemm_distributed* b,
                                         anygemm_scalar beta, const anygemm_distributed* c, anygemm_sharing* sharing,
                                         anygemm_report* report);
/** What `anygemm_pgemm` would do now. Null data counts as lying on the context's device. */
ANYGEMM_API anygemm_status anygemm_pgemm_plan(const anygemm_context* context, const anygemm_distributed* a,
                                              const anygemm_distributed* b, const anygemm_distributed* c,
                                              anygemm_sharing* sharing);
/** C = alpha A + beta C. */
ANYGEMM_API anygemm_status anygemm_padd(const anygemm_context* context, anygemm_scalar alpha,
                                        const anygemm_distributed* a, anygemm_scalar beta, const anygemm_distributed* c,
                                        anygemm_sharing* sharing);
/** C = A, which redistributes and can transpose. */
ANYGEMM_API anygemm_status anygemm_pcopy(const anygemm_context* context, const anygemm_distributed* a,
                                         const anygemm_distributed* c, anygemm_sharing* sharing);
/** From and to a whole matrix on the rank `root`. On the others, `whole` may be null. */
ANYGEMM_API anygemm_status anygemm_scatter(const anygemm_context* context, const anygemm_matrix* whole, int32_t root,
                                           const anygemm_distributed* c);
ANYGEMM_API anygemm_status anygemm_gather(const anygemm_context* context, const anygemm_distributed* a,
                                          const anygemm_matrix* whole, int32_t root);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif
