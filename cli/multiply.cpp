#include <fmt/core.h>

#include <optional>
#include <string>
#include <vector>

#include "anygemm/gemm.hpp"
#include "commands.hpp"
#include "json.hpp"
#include "npy_input.hpp"
#include "npy_output.hpp"
#include "progress_bar.hpp"
#include "stopwatch.hpp"
#include "text.hpp"

namespace anygemm::cli {
namespace {

/// The sizes of a factor once it is transposed.
Matrix shape_of(const NpyInput& input, char transposition) {
  return transposed(transposition, Matrix{.rows = input.header().rows, .cols = input.header().cols});
}

Extent size_of_product(const MultiplyRequest& request, const NpyInput& a, const NpyInput& b) {
  const Matrix left = shape_of(a, request.transpositions.a);
  const Matrix right = shape_of(b, request.transpositions.b);
  if (left.cols == right.rows) return {left.rows, right.cols, left.cols, 1};
  const auto describe = [](const std::string& path, const Matrix& x) {
    return fmt::format("'{}'{} is {} x {}", path, x.row_major ? " transposed" : "", x.rows, x.cols);
  };
  throw Failure(Exit::bad_input, fmt::format("the inner sizes differ ({} and {}): {}, and {}", left.cols, right.rows,
                                             describe(request.a, left), describe(request.b, right)));
}

/// As in the BLAS, C is not read if beta is zero.
std::optional<NpyInput> open_c(const MultiplyRequest& request, const Extent& size) {
  if (request.beta == 0.0) return {};
  const std::string path = request.c.value_or(request.output);
  NpyInput c(path, request.c ? "C" : "C (--beta scales the output unless -c names another file)");
  if (c.header().rows != size.m || c.header().cols != size.n) {
    throw Failure(Exit::bad_input, fmt::format("C in '{}' is {} x {}, but the product is {} x {}", path,
                                               c.header().rows, c.header().cols, size.m, size.n));
  }
  return c;
}

Type result_type(const MultiplyRequest& request, const NpyInput& a, const NpyInput& b,
                 const std::optional<NpyInput>& c) {
  std::vector dtypes{a.header().dtype, b.header().dtype};
  if (c) dtypes.push_back(c->header().dtype);
  return promote(dtypes, request.alpha.imag() != 0 || request.beta.imag() != 0);
}

/// The library multiplies float16 into float32 with no need to widen it first.
Type factor_type(Type result, const NpyInput& a, const NpyInput& b) {
  const Dtype half = dtype_of(Type::f16);
  return result == Type::f32 && a.header().dtype == half && b.header().dtype == half ? Type::f16 : result;
}

MultiplyResult multiply_files(const Options& options, const MultiplyRequest& request) {
  NpyInput a(request.a, "A");
  NpyInput b(request.b, "B");
  const Extent size = size_of_product(request, a, b);
  const std::optional<NpyInput> c = open_c(request, size);
  const Type type = result_type(request, a, b, c);
  const Context context(options);

  NpyOutput output(request.output, npy_layout(type, size.m, size.n, c && c->header().fortran_order));
  if (c) c->convert_to(type, static_cast<std::byte*>(output.matrix().data));
  const Matrix left = transposed(request.transpositions.a, a.matrix(factor_type(type, a, b)));
  const Matrix right = transposed(request.transpositions.b, b.matrix(left.type));

  // A callback changes the blocks, and so the last bits: it is passed with or without a terminal.
  ProgressBar bar(format_shape(size));
  const CallOptions call{.progress = [&](double share_done) { bar.update(share_done); }};
  const Stopwatch stopwatch;
  const Report report = gemm(context, request.alpha, left, right, request.beta, output.matrix(), call);
  const double seconds = stopwatch.seconds();
  output.commit();
  return {context.devices(), request.output, type, size, seconds, report};
}

}  // namespace

Exit multiply(const Common& common, const MultiplyRequest& request) {
  const MultiplyResult result = multiply_files(common.options, request);
  if (common.json) {
    print_json(result);
  } else {
    fmt::print("{}: {} x {} {} in {:.3g} s on {}; route {}\n", result.output, result.size.m, result.size.n,
               name_of(result.type), result.seconds, describe_place(result.report), describe_route(result.report));
  }
  return Exit::success;
}

}  // namespace anygemm::cli
