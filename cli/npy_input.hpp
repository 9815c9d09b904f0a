#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "npy_header.hpp"
#include "posix.hpp"

namespace anygemm::cli {

/// A matrix in a mapped .npy file.
class NpyInput {
 public:
  /// Throws a `Failure` that names the file, its `role` in the product, and the cause.
  NpyInput(const std::string& path, const std::string& role);

  [[nodiscard]] const NpyHeader& header() const { return header_; }

  /// The file's own pages if they hold `type`, else a converted copy. Valid until the next call, and never written.
  Matrix matrix(Type type);

  /// All entries, in the file's order.
  void convert_to(Type type, std::byte* to) const;

 private:
  [[nodiscard]] std::byte* data() const { return file_.get() + header_.data_offset; }

  Mapping file_;
  NpyHeader header_;
  std::unique_ptr<std::byte[]> converted_;
};

}  // namespace anygemm::cli
