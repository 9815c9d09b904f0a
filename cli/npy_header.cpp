#include "npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <vector>

#include "scanning.hpp"

namespace anygemm::cli {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr Index kMostHeaderBytes = Index{1} << 20;  // NumPy writes 118 for a matrix.

[[noreturn]] void reject(const std::string& cause) { throw std::invalid_argument(cause); }

void expect(bool found, std::string_view what) {
  if (!found) reject(fmt::format("its header is damaged: expected {}", what));
}

std::string_view take_bytes(std::string_view& rest, Index count) {
  if (std::ssize(rest) < count) reject("it is truncated inside its header");
  const std::string_view bytes = rest.substr(0, count);
  rest.remove_prefix(count);
  return bytes;
}

/// Takes everything before the data, and returns the Python dictionary in it.
std::string_view take_dictionary(std::string_view& rest) {
  if (rest.starts_with("PK")) reject("it is a zip archive such as .npz; unzip it to get its .npy files");
  if (!kMagic.starts_with(rest.substr(0, kMagic.size()))) reject("it is not a .npy file, as numpy.save writes them");
  take_bytes(rest, kMagic.size());
  const std::string_view version = take_bytes(rest, 2);
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    reject(fmt::format("its format version is {}.{}, not 1.0, 2.0 or 3.0", major, minor));
  }
  Index length = 0;
  for (int shift = 0; const unsigned char byte : take_bytes(rest, major == 1 ? 2 : 4)) {
    length |= Index{byte} << shift;
    shift += 8;
  }
  if (length > kMostHeaderBytes) reject(fmt::format("its header claims {} bytes, and the limit is 1 MiB", length));
  return take_bytes(rest, length);
}

std::string_view take_quoted(std::string_view& rest) {
  skip_spaces(rest);
  const std::size_t end = rest.find_first_of("'\"") == 0 ? rest.find(rest[0], 1) : std::string_view::npos;
  expect(end != std::string_view::npos, "a quoted string");
  const std::string_view text = rest.substr(1, end - 1);
  rest.remove_prefix(end + 1);
  return text;
}

Dtype take_dtype(std::string_view& rest) {
  if (take(rest, "[")) reject("its dtype is structured; save one field, or a plain array of numbers");
  return parse_dtype(take_quoted(rest));
}

bool take_boolean(std::string_view& rest) {
  if (take(rest, "True")) return true;
  expect(take(rest, "False"), "True or False");
  return false;
}

/// Calls `take_item` for each item up to `close`. Python allows a comma after the last.
template <class Taker>
void take_items(std::string_view& rest, std::string_view open, std::string_view close, const Taker& take_item) {
  expect(take(rest, open), open);
  while (!take(rest, close)) {
    take_item();
    expect(take(rest, ",") || rest.starts_with(close), fmt::format("a comma or {}", close));
  }
}

std::vector<Index> take_shape(std::string_view& rest) {
  std::vector<Index> shape;
  take_items(rest, "(", ")", [&] {
    const std::optional<Index> size = take_unsigned<Index>(rest);
    expect(size.has_value(), "a size from 0 to 2^63 - 1");
    take(rest, "L");  // Python 2 marked long integers.
    shape.push_back(*size);
  });
  return shape;
}

void check_is_matrix(const std::vector<Index>& shape) {
  if (shape.size() == 2) return;
  const char* hint = shape.size() == 1 ? "; save a vector as v[:, None] or v[None, :]" : "";
  reject(fmt::format("it is {}-D with shape ({:.200}), but a matrix is 2-D{}", shape.size(),
                     fmt::format("{}", fmt::join(shape, ", ")), hint));
}

}  // namespace

NpyHeader parse_npy_header(std::string_view file) {
  std::string_view data = file;
  std::string_view rest = take_dictionary(data);
  std::optional<Dtype> dtype;
  std::optional<bool> fortran_order;
  std::optional<std::vector<Index>> shape;
  take_items(rest, "{", "}", [&] {
    const std::string_view key = take_quoted(rest);
    expect(take(rest, ":"), "a colon");
    if (key == "descr") {
      dtype = take_dtype(rest);
    } else if (key == "fortran_order") {
      fortran_order = take_boolean(rest);
    } else {
      expect(key == "shape", "only the keys descr, fortran_order and shape");
      shape = take_shape(rest);
    }
  });
  expect(dtype && fortran_order.has_value() && shape, "the keys descr, fortran_order and shape");
  expect(rest.empty(), "nothing but padding after the dictionary");
  check_is_matrix(*shape);

  const NpyHeader header{*dtype, (*shape)[0], (*shape)[1], *fortran_order, std::ssize(file) - std::ssize(data)};
  if (header.rows > 0 && header.cols > std::ssize(data) / dtype->bytes / header.rows) {
    reject(fmt::format("it is truncated: {} x {} entries of {} bytes do not fit its {} bytes of data", header.rows,
                       header.cols, dtype->bytes, data.size()));
  }
  return header;
}

std::string format_npy_header(const Matrix& x) {
  constexpr Index kPreambleBytes = kMagic.size() + 4;
  const std::string dictionary = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}, {}), }}",
                                             description_of(x.type), x.row_major ? "False" : "True", x.rows, x.cols);
  const Index length = round_up(kPreambleBytes + std::ssize(dictionary) + 1, 64) - kPreambleBytes;
  const std::string version_and_length{1, 0, static_cast<char>(length % 256), static_cast<char>(length / 256)};
  return fmt::format("{}{}{:{}}\n", kMagic, version_and_length, dictionary, length - 1);
}

Matrix npy_layout(Type type, Index rows, Index cols, bool fortran_order) {
  return {nullptr, type, rows, cols, std::max<Index>(1, fortran_order ? rows : cols), !fortran_order};
}

}  // namespace anygemm::cli
