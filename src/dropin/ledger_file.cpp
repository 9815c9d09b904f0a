#include "dropin/ledger_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "core/text.hpp"

namespace anygemm::dropin {
namespace {

std::optional<int> natural_in(const char* variable) {
  const char* value = std::getenv(variable);
  return parse_natural(value == nullptr ? "" : value);
}

int write_to(const std::string& path, int flags, std::string_view text) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
  if (file < 0) return errno;
  int error = 0;
  while (!text.empty() && error == 0) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written >= 0) text.remove_prefix(written);
    if (written < 0 && errno != EINTR) error = errno;
  }
  return close(file) == 0 || error != 0 ? error : errno;
}

}  // namespace

std::optional<int> mpi_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID"}) {
    if (const std::optional<int> rank = natural_in(name)) return rank;
  }
  // A batch script has a SLURM_PROCID too.
  return natural_in("SLURM_STEP_NUM_TASKS") > 1 ? natural_in("SLURM_PROCID") : std::nullopt;
}

bool is_stream(const std::string& path) {
  // These lead to a regular file when a stream is redirected.
  if (path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/")) return true;
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

std::string labelled(const std::string& path, const char* label, std::optional<int> number) {
  if (!number || is_stream(path)) return path;
  const std::size_t name = path.rfind('/') + 1;
  const std::size_t dot = path.rfind('.');
  const std::size_t extension = dot != std::string::npos && dot > name ? dot : path.size();
  return std::string(path).insert(extension, std::string(".") + label + std::to_string(*number));
}

int write_whole(const std::string& path, std::string_view text) {
  if (is_stream(path)) return append_to(path, text);
  if (!within_file_limit(text.size())) return EFBIG;
  std::array<char, PATH_MAX> resolved{};
  const std::string target = realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : path;
  const std::string draft = target.substr(0, target.rfind('/') + 1) + ".anygemm-" + std::to_string(getpid()) + '-' +
                            std::to_string(std::chrono::steady_clock::now().time_since_epoch().count()) + ".tmp";
  int error = write_to(draft, O_EXCL, text);
  if (error == 0 && std::rename(draft.c_str(), target.c_str()) != 0) error = errno;
  if (error != 0) unlink(draft.c_str());
  return error;
}

int append_to(const std::string& path, std::string_view text) { return write_to(path, O_APPEND, text); }

bool within_file_limit(std::size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur;
}

}  // namespace anygemm::dropin
