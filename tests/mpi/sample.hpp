// Distributed matrices of known entries, dealt without the library's arithmetic.
#pragma once

#include <optional>
#include <random>
#include <vector>

#include "anygemm/mpi.hpp"
#include "support/image.hpp"

namespace anygemm::test {

inline Index bytes_sent = 0;

int my_rank();
int rank_count();
Index summed(Index own);
/// Every grid of all ranks, in both orders.
std::vector<Grid> all_grids();

/// It gives all ranks the same numbers as long as they ask alike.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}
  int below(Index count) { return static_cast<int>(random_() % count); }

 private:
  std::mt19937 random_;
};

struct Form {
  Dealing by_row = {};
  Dealing by_col = {};
  Index row = 0;  ///< Where the submatrix starts, as it is stored.
  Index col = 0;
  Index margin = 0;  ///< Rows and columns after it.
  bool transposed = false;
  bool conjugated = false;
  Memory memory = Memory::device;
  Index padding = 0;
};

/// Unless `memory` is given, the ranks differ in it.
Form random_form(Dice& dice, const GridShape& grid, std::optional<Memory> memory);

/// A submatrix among entries that must not change.
class Sample {
 public:
  /// The sizes and `values` are those of the view. Without values, its entries are NaN.
  Sample(const Grid& grid, Type type, Index rows, Index cols, const Form& form, const Values& values);

  [[nodiscard]] const AnyDistributed& view() const { return view_; }
  [[nodiscard]] testing::AssertionResult has(const Values& values) const { return local_.has(stored(values)); }

 private:
  [[nodiscard]] Values stored(const Values& values) const;

  Form form_;
  Type type_;
  Index height_;
  Index width_;
  std::vector<Index> my_rows_;
  std::vector<Index> my_cols_;
  PlacedMatrix local_;
  AnyDistributed view_;
};

}  // namespace anygemm::test
