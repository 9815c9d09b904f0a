#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "dropin/ledger_account.hpp"

namespace anygemm::cli {

/// What the processes of a run have counted.
struct Harvest {
  dropin::Account whole;
  std::map<int, dropin::Account> ranks;
  std::set<std::string> idle_libraries;  ///< The BLAS libraries of processes that made no call.
};

/// A private temporary folder, in which the processes of a run keep their ledgers.
class RunFolder {
 public:
  RunFolder();
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder() { remove(); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// `libraries`, or else a link to that folder, by a path that LD_PRELOAD can hold.
  [[nodiscard]] std::filesystem::path preloadable(const std::filesystem::path& libraries) const;

  /// Processes that still run are counted so far.
  [[nodiscard]] Harvest harvest() const;

  void remove() const noexcept;

 private:
  std::filesystem::path path_;
};

}  // namespace anygemm::cli
