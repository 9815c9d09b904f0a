#include "run_folder.hpp"

#include <fcntl.h>

#include <array>
#include <cstdlib>
#include <fstream>

#include "dropin/ledger_file.hpp"
#include "failure.hpp"
#include "posix.hpp"

namespace anygemm::cli {
namespace {

namespace fs = std::filesystem;

/// The loader splits LD_PRELOAD at spaces and colons, expands what follows a $, and has no way to quote.
bool is_preloadable(const std::string& path) { return path.find_first_of(" :$") == std::string::npos; }

}  // namespace

RunFolder::RunFolder() {
  for (const char* base : std::array<const char*, 3>{std::getenv("TMPDIR"), "/tmp", "/dev/shm"}) {
    if (base == nullptr || base[0] != '/' || !is_preloadable(base)) continue;
    std::string name = fs::path(base) / "anygemm-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) continue;
    path_ = name;
    return;
  }
  throw Failure(Exit::cannot_write, "cannot make a folder in TMPDIR, /tmp or /dev/shm");
}

fs::path RunFolder::preloadable(const fs::path& libraries) const {
  if (is_preloadable(libraries)) return libraries;
  fs::create_directory_symlink(libraries, path_ / "lib");
  return path_ / "lib";
}

Harvest RunFolder::harvest() const {
  Harvest harvest;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    std::error_code gone;
    if (!entry.path().filename().string().starts_with(dropin::kPagePrefix)) continue;
    if (entry.file_size(gone) != sizeof(dropin::Page)) continue;  // Its process was killed while making it.
    const Descriptor file(open(entry.path().c_str(), O_RDONLY));
    const Mapping mapping = map_file(file, sizeof(dropin::Page), false);
    const auto& page = *reinterpret_cast<const dropin::Page*>(mapping.get());
    if (page.process == 0) continue;
    harvest.whole.add(page);
    if (page.rank >= 0) harvest.ranks[page.rank].add(page);
  }
  std::ifstream idle(path_ / dropin::kIdleLibraries);
  for (std::string name; std::getline(idle, name);) harvest.idle_libraries.insert(name);
  return harvest;
}

void RunFolder::remove() const noexcept {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace anygemm::cli
