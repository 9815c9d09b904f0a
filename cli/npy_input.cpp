#include "npy_input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <stdexcept>

#include "failure.hpp"

namespace anygemm::cli {
namespace {

Mapping map_whole(const std::string& path) {
  // Opening a pipe would otherwise wait for its writer.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  checked(fstat(file.number(), &status));
  if (S_ISDIR(status.st_mode)) throw std::invalid_argument("it is a directory");
  if (!S_ISREG(status.st_mode)) throw std::invalid_argument("it is not a regular file, so it cannot be mapped");
  if (status.st_size == 0) throw std::invalid_argument("the file is empty");
  return map_file(file, status.st_size, false);
}

}  // namespace

NpyInput::NpyInput(const std::string& path, const std::string& role) try
    : file_(map_whole(path)),
      header_(parse_npy_header({reinterpret_cast<const char*>(file_.get()), file_.get_deleter().bytes})) {
} catch (const std::exception& error) {
  throw Failure(Exit::bad_input, fmt::format("cannot read {} from '{}': {}", role, path, error.what()));
}

Matrix NpyInput::matrix(Type type) {
  Matrix x = npy_layout(type, header_.rows, header_.cols, header_.fortran_order);
  if (header_.dtype == dtype_of(type) && header_.data_offset % size_of(type) == 0) {
    x.data = data();
  } else {
    converted_ = std::make_unique_for_overwrite<std::byte[]>(x.rows * x.cols * size_of(type));
    convert_to(type, converted_.get());
    x.data = converted_.get();
  }
  return x;
}

void NpyInput::convert_to(Type type, std::byte* to) const {
  convert(header_.dtype, data(), header_.rows * header_.cols, type, to);
}

}  // namespace anygemm::cli
