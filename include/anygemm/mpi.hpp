// Matrices that are dealt over the ranks of an MPI communicator. Link libanygemm_mpi.so.
//
// Every operation is collective, waits for its result, and fails on all ranks if it fails on one. So describing a
// matrix never throws: a bad description is remembered, and reported by the operation that gets it.
#pragma once

#include <mpi.h>

#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include "anygemm/anygemm.hpp"
#include "anygemm/axis.hpp"

namespace anygemm {

namespace mpi {
class Team;
}

class Layout;

/// The ranks of a communicator in rows and columns. Copies share one duplicate of it, and one thread at a time may use
/// them. Grids over the same ranks in the same order mix freely in one operation.
class ANYGEMM_API Grid {
 public:
  /// Collective. The communicator must have `shape.ranks()` ranks. An empty `transport` means ANYGEMM_TRANSPORT.
  Grid(MPI_Comm communicator, const GridShape& shape, std::optional<Transport> transport = {});

  [[nodiscard]] const GridShape& shape() const { return shape_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int row() const { return shape_.deal_rows(0, {}).part_of(rank_); }
  [[nodiscard]] int col() const { return shape_.deal_cols(0, {}).part_of(rank_); }

  [[nodiscard]] Layout layout(std::int64_t rows, std::int64_t cols, const Dealing& by_row, const Dealing& by_col) const;
  [[nodiscard]] Layout block_cyclic(std::int64_t rows, std::int64_t cols, std::int64_t block_rows,
                                    std::int64_t block_cols) const;
  [[nodiscard]] Layout cyclic(std::int64_t rows, std::int64_t cols) const;
  /// One block for each rank.
  [[nodiscard]] Layout blocked(std::int64_t rows, std::int64_t cols) const;
  /// All of it on `root`.
  [[nodiscard]] Layout on_rank(std::int64_t rows, std::int64_t cols, int root) const;

  /// For anygemm's own tools; not a stable interface.
  [[nodiscard]] mpi::Team& team() const { return *team_; }

 private:
  std::shared_ptr<mpi::Team> team_;
  GridShape shape_;
  int rank_;
};

/// A distributed matrix whose scalar type is known only at run time. `Distributed<T>` is its typed face.
struct ANYGEMM_API AnyDistributed {
  Grid grid;
  Axis rows;
  Axis cols;
  Matrix local;           ///< This rank's entries, in any memory. Its data may be null if it has none.
  std::string flaw = {};  ///< What is wrong with the description, if anything.

  [[nodiscard]] AnyDistributed t() const { return {grid, cols, rows, local.t(), flaw}; }
  [[nodiscard]] AnyDistributed conj() const { return {grid, rows, cols, local.conj(), flaw}; }
  /// The `height` x `width` submatrix whose first entry is (`row`, `col`).
  [[nodiscard]] AnyDistributed block(std::int64_t row, std::int64_t col, std::int64_t height, std::int64_t width) const;
};

template <class T>
struct Distributed {
  AnyDistributed any;

  [[nodiscard]] View<T> local() const { return View<T>(any.local); }
  [[nodiscard]] Distributed t() const { return {any.t()}; }
  [[nodiscard]] Distributed conj() const { return {any.conj()}; }
  [[nodiscard]] Distributed h() const { return t().conj(); }
  [[nodiscard]] Distributed block(std::int64_t row, std::int64_t col, std::int64_t height, std::int64_t width) const {
    return {any.block(row, col, height, width)};
  }
};

/// Which rank has which entry of a matrix. With a flaw, no rank has any.
class Layout {
 public:
  Grid grid;
  Axis rows;
  Axis cols;
  std::string flaw = {};

  [[nodiscard]] std::int64_t local_rows() const { return rows.count(grid.row()); }
  [[nodiscard]] std::int64_t local_cols() const { return cols.count(grid.col()); }
  [[nodiscard]] std::int64_t global_row(std::int64_t local) const { return rows.global(grid.row(), local); }
  [[nodiscard]] std::int64_t global_col(std::int64_t local) const { return cols.global(grid.col(), local); }

  /// The matrix of which this rank's entries lie column by column at `data`.
  [[nodiscard]] AnyDistributed at(const void* data, Type type, std::int64_t ld) const {
    return {grid, rows, cols, {const_cast<void*>(data), type, local_rows(), local_cols(), ld}, flaw};
  }
  template <class T>
  [[nodiscard]] Distributed<T> at(T* data, std::int64_t ld) const {
    return {at(data, type_of<T>(), ld)};
  }
  template <class T>
  [[nodiscard]] Distributed<T> at(T* data) const {
    return at(data, local_rows());
  }
};

/// How an operation is shared, and what it costs this rank.
struct Sharing {
  const char* scheme = "";           ///< Such as "C stays put". It never expires.
  const char* transport = "none";    ///< "none" if no operand moves, "MPI" or "NCCL".
  std::int64_t steps = 0;            ///< The local products, or sums, of a rank.
  std::int64_t buffer_bytes = 0;     ///< For panels and messages. The local products use the rest of the budget.
  std::int64_t exchanged_bytes = 0;  ///< Of inputs that this rank gets from others, and results that it gives them.
};

/// The members of `Report` are those of this rank's local products.
struct DistributedReport : Report {
  Sharing sharing;
};

/// C = alpha A B + beta C, for any three layouts.
ANYGEMM_API DistributedReport gemm(const Context& context, std::complex<double> alpha, const AnyDistributed& a,
                                   const AnyDistributed& b, std::complex<double> beta, const AnyDistributed& c);
/// What `gemm` would do now. No entry is touched, and the data may be null: it then counts as lying on the context's
/// device.
ANYGEMM_API Sharing plan_gemm(const Context& context, const AnyDistributed& a, const AnyDistributed& b,
                              const AnyDistributed& c);
/// C = alpha A + beta C.
ANYGEMM_API Sharing add(const Context& context, std::complex<double> alpha, const AnyDistributed& a,
                        std::complex<double> beta, const AnyDistributed& c);
/// C = A, which redistributes, and with `a.t()` transposes.
ANYGEMM_API Sharing copy(const Context& context, const AnyDistributed& a, const AnyDistributed& c);
/// From and to a whole matrix on `root`. Only its `whole` is looked at.
ANYGEMM_API Sharing scatter(const Context& context, const Matrix& whole, int root, const AnyDistributed& c);
ANYGEMM_API Sharing gather(const Context& context, const AnyDistributed& a, const Matrix& whole, int root);

template <class A, class B, class C>
DistributedReport gemm(const Context& context, std::type_identity_t<C> alpha, const Distributed<A>& a,
                       const Distributed<B>& b, std::type_identity_t<C> beta, const Distributed<C>& c) {
  static_assert(!std::is_const_v<C>, "C must be writable");
  return gemm(context, std::complex<double>(alpha), a.any, b.any, std::complex<double>(beta), c.any);
}

template <class A, class B, class C>
Sharing plan_gemm(const Context& context, const Distributed<A>& a, const Distributed<B>& b, const Distributed<C>& c) {
  return plan_gemm(context, a.any, b.any, c.any);
}

template <class T, InputFor<T> A>
Sharing add(const Context& context, std::type_identity_t<T> alpha, const Distributed<A>& a,
            std::type_identity_t<T> beta, const Distributed<T>& c) {
  return add(context, std::complex<double>(alpha), a.any, std::complex<double>(beta), c.any);
}

template <class T, InputFor<T> A>
Sharing copy(const Context& context, const Distributed<A>& a, const Distributed<T>& c) {
  return copy(context, a.any, c.any);
}

template <class T, InputFor<T> A>
Sharing scatter(const Context& context, const View<A>& whole, int root, const Distributed<T>& c) {
  return scatter(context, whole.matrix(), root, c.any);
}

template <class T, InputFor<T> A>
Sharing gather(const Context& context, const Distributed<A>& a, const View<T>& whole, int root) {
  return gather(context, a.any, whole.matrix(), root);
}

}  // namespace anygemm
