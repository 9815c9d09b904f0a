// Where reports go, and what `anygemm run` and the processes under it agree on.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace anygemm::dropin {

inline constexpr const char* kReportVariable = "ANYGEMM_REPORT";
inline constexpr const char* kDryRunVariable = "ANYGEMM_DRY_RUN";
/// The folder in which processes keep their pages for `anygemm run`, which then writes the report in their place.
inline constexpr const char* kFolderVariable = "ANYGEMM_RUN_FOLDER";
/// How the names of pages start in that folder.
inline constexpr std::string_view kPagePrefix = "page-";
/// A file there, to which each process that ends without a call adds the BLAS libraries it had, one a line.
inline constexpr const char* kIdleLibraries = "idle-libraries";
/// Listed there too, for a program that calls anygemm itself.
inline constexpr const char* kEngineLibrary = "libanygemm.so";

/// As an MPI launcher or Slurm tells it.
std::optional<int> mpi_rank();

/// Whether `path` is a pipe, a terminal or the like, which is written to and never replaced.
bool is_stream(const std::string& path);

/// "out/report.json" with "rank" and 3 gives "out/report.rank3.json". Without a number, and for a stream, it is `path`.
std::string labelled(const std::string& path, const char* label, std::optional<int> number);

/// Return 0 or an `errno`. A file that `write_whole` fails to write stays as it was.
int write_whole(const std::string& path, std::string_view text);
int append_to(const std::string& path, std::string_view text);

/// Whether a file may be so large. The kernel would end the process for trying.
bool within_file_limit(std::size_t bytes);

}  // namespace anygemm::dropin
