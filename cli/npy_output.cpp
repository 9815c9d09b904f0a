#include "npy_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <span>
#include <stdexcept>
#include <utility>

#include "failure.hpp"
#include "npy_header.hpp"

namespace anygemm::cli {

NpyOutput::NpyOutput(std::string path, const Matrix& layout) : path_(std::move(path)), matrix_(layout) {
  const std::string header = format_npy_header(layout);
  const Index most_entries = (std::numeric_limits<Index>::max() - std::ssize(header)) / size_of(layout.type);
  if (layout.rows > 0 && layout.cols > most_entries / layout.rows) {
    fail(fmt::format("{} x {} entries are too many for a file", layout.rows, layout.cols));
  }
  try {
    file_.emplace(path_, std::ssize(header) + layout.rows * layout.cols * size_of(layout.type));
  } catch (const std::runtime_error& error) {
    fail(error.what());
  }
  matrix_.data = std::ranges::copy(std::as_bytes(std::span(header)), file_->data()).out;
}

void NpyOutput::commit() {
  try {
    file_->commit();
  } catch (const std::runtime_error& error) {
    fail(error.what());
  }
}

void NpyOutput::fail(const std::string& cause) const {
  throw Failure(Exit::cannot_write, fmt::format("cannot write '{}': {}", path_, cause));
}

}  // namespace anygemm::cli
