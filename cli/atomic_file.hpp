#pragma once

#include <cstddef>
#include <filesystem>

#include "core/arithmetic.hpp"
#include "posix.hpp"

namespace anygemm::cli {

/// A mapped file that takes its name, replacing what had it, only in `commit`. Failures throw `std::runtime_error`.
class AtomicFile {
 public:
  /// Reserves the space at once: on a mapping, a full disk would be a SIGBUS.
  AtomicFile(const std::filesystem::path& path, Index bytes);

  [[nodiscard]] std::byte* data() const { return mapping_.get(); }

  void commit();

 private:
  /// A hidden name beside the target. Whatever has it at the end is removed.
  struct DraftName {
    explicit DraftName(const std::filesystem::path& target);
    DraftName(const DraftName&) = delete;
    DraftName& operator=(const DraftName&) = delete;
    ~DraftName() { unlink(path.c_str()); }

    std::filesystem::path path;
  };

  Descriptor open_draft();

  std::filesystem::path target_;
  DraftName draft_;
  bool unnamed_ = false;
  Descriptor file_;
  Mapping mapping_;
};

}  // namespace anygemm::cli
