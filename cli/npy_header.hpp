// The head of a .npy file, as numpy.lib.format describes it.
#pragma once

#include <string>
#include <string_view>

#include "dtype.hpp"

namespace anygemm::cli {

struct NpyHeader {
  Dtype dtype;
  Index rows = 0;
  Index cols = 0;
  bool fortran_order = false;
  Index data_offset = 0;
};

/// Checks that `file` holds a whole matrix of numbers. Throws `std::invalid_argument` with the cause.
NpyHeader parse_npy_header(std::string_view file);

/// For a dense `x`. Its length is a multiple of 64.
std::string format_npy_header(const Matrix& x);

/// A matrix with no gaps, as .npy files hold it. It has no data yet.
Matrix npy_layout(Type type, Index rows, Index cols, bool fortran_order);

}  // namespace anygemm::cli
