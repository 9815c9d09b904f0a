#pragma once

#include <optional>
#include <string>

#include "anygemm/matrix.hpp"
#include "atomic_file.hpp"

namespace anygemm::cli {

/// A .npy file to compute into. It appears only in `commit`. Each `Failure` names the file and the cause.
class NpyOutput {
 public:
  /// `layout` comes from `npy_layout`.
  NpyOutput(std::string path, const Matrix& layout);

  [[nodiscard]] const Matrix& matrix() const { return matrix_; }

  void commit();

 private:
  [[noreturn]] void fail(const std::string& cause) const;

  std::string path_;
  Matrix matrix_;
  std::optional<AtomicFile> file_;
};

}  // namespace anygemm::cli
