#include "atomic_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdio>
#include <random>
#include <stdexcept>
#include <string>

namespace anygemm::cli {
namespace {

namespace fs = std::filesystem;

/// Where writing to `path` would put the data, so that a link stays a link.
fs::path writable_target(fs::path path) {
  if (path.empty()) throw std::runtime_error("the name is empty");
  struct stat status{};
  if (stat(path.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) throw std::runtime_error("it is a directory");
    if (!S_ISREG(status.st_mode)) throw std::runtime_error("it is not a regular file, so it cannot be replaced");
    checked(access(path.c_str(), W_OK));  // A rename would not ask.
  } else if (errno != ENOENT) {
    checked(-1);
  }
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return fs::absolute(path);
}

}  // namespace

AtomicFile::DraftName::DraftName(const fs::path& target) {
  std::random_device random;
  path = target.parent_path() / fmt::format(".anygemm-{:08x}{:08x}.tmp", random(), random());
}

AtomicFile::AtomicFile(const fs::path& path, Index bytes)
    : target_(writable_target(path)), draft_(target_), file_(open_draft()) {
  // Some file systems cannot change modes, and the result is still wanted there.
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) (void)fchmod(file_.number(), old.st_mode & 0777);
  if (const int error = posix_fallocate(file_.number(), 0, bytes); error != 0) {
    throw std::system_error(error, std::generic_category(), fmt::format("reserving {} bytes", bytes));
  }
  mapping_ = map_file(file_, bytes, true);
}

/// An unnamed file leaves nothing behind if the process is killed, but network file systems have none.
Descriptor AtomicFile::open_draft() {
  const int unnamed = open(target_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  unnamed_ = unnamed >= 0;
  return Descriptor(unnamed_ ? unnamed : open(draft_.path.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
}

void AtomicFile::commit() {
  checked(msync(data(), mapping_.get_deleter().bytes, MS_SYNC));
  checked(fsync(file_.number()));
  if (unnamed_) {
    // Linking cannot replace a file, hence the step through the draft's name.
    const std::string self = fmt::format("/proc/self/fd/{}", file_.number());
    checked(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, draft_.path.c_str(), AT_SYMLINK_FOLLOW));
  }
  checked(std::rename(draft_.path.c_str(), target_.c_str()));
}

}  // namespace anygemm::cli
