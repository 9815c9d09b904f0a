// The words and numbers that flags take. A bad one is a usage `Failure` that shows good ones.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "anygemm/axis.hpp"
#include "anygemm/matrix.hpp"
#include "core/device.hpp"
#include "core/product.hpp"
#include "core/storage.hpp"

namespace anygemm::cli {

/// As in the BLAS: N leaves an operand alone, T transposes it, C also conjugates it.
struct Transpositions {
  char a = 'N';
  char b = 'N';

  [[nodiscard]] std::string letters() const { return {a, b}; }
};

/// Of a local or a distributed matrix.
template <class AnyMatrix>
constexpr AnyMatrix transposed(char letter, const AnyMatrix& x) {
  if (letter == 'N') return x;
  return letter == 'T' ? x.t() : x.t().conj();
}

/// A column-major matrix without gaps, seen through `transposition`, which gives it the sizes of `shape`.
constexpr Matrix dense_operand(Matrix shape, char transposition, void* data) {
  shape.row_major = transposition != 'N';
  shape.conjugated = transposition == 'C';
  return dense_like(shape, data);
}

Transpositions parse_transpositions(std::string_view text);

/// "n" or "m x n x k", with a batch of 1.
Extent parse_shape(std::string_view text);
/// Throws unless the operands of `size`, whose members are at least 1, could be counted in bytes.
void check_size(const Extent& size);
std::string format_shape(const Extent& size);

/// "PxQ", whose rows are filled by consecutive ranks.
GridShape parse_grid(std::string_view text);
std::string format_grid(const GridShape& grid);

/// The sizes of the blocks along m, n and k. Zeros give each rank one block.
using Blocks = std::array<Index, 3>;

/// "cyclic", "block", one size, or three with slashes between.
Blocks parse_blocks(std::string_view text);
std::string format_blocks(const Blocks& blocks);

/// A type that A and B can have.
Type parse_type(std::string_view text);

/// How a sweep calls anygemm.
enum class Interface { cpp, c, fortran, blas, cublas };
Interface parse_interface(std::string_view text);
const char* word_for(Interface interface);

/// The kind of memory that bench puts all operands in.
Memory parse_bench_memory(std::string_view text);
/// The memory of A, B and C.
using Placement = std::array<Memory, 3>;
/// One kind of memory for all three, or one each with commas between.
Placement parse_memories(std::string_view text);
const char* word_for(Memory memory);

/// Who works on the operands in a check: the vendor's BLAS, anygemm, or a kernel that only copies them.
enum class Subject { vendor, anygemm, read_back };
inline constexpr std::array kSubjects{Subject::vendor, Subject::anygemm, Subject::read_back};
Subject parse_subject(std::string_view text);
const char* word_for(Subject subject);

/// A way to program a loop.
enum class Model { cuda, hip, openacc, openmp_target, openmp_cpu, serial };
Model parse_model(std::string_view text);
const char* word_for(Model model);

/// A GPU's instruction set, as compilers name it: "sm_90" or "gfx90a".
std::string parse_chip(std::string_view text);

struct Range {
  int least = 0;
  int most = 0;
  bool whole = false;
};
/// A decimal number, such as 010 or 1e6. `flag` names it in the error.
double parse_number(std::string_view text, std::string_view flag, const Range& range);

/// A real or complex number as Python, Fortran, Julia or MATLAB spell it. `flag` names it in the error.
Scalar parse_scalar(std::string_view text, std::string_view flag);

}  // namespace anygemm::cli
