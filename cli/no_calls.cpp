#include "no_calls.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>
#include <string_view>

#include "core/text.hpp"
#include "dropin/ledger_file.hpp"
#include "posix.hpp"

namespace anygemm::cli {
namespace {

namespace fs = std::filesystem;

/// As `execvp` finds it.
fs::path find_program(const std::string& name) {
  const char* folders = std::getenv("PATH");
  if (name.contains('/')) return name;
  for (const std::string_view folder : split(folders == nullptr ? "/bin:/usr/bin" : folders, ':')) {
    fs::path path = fs::path(folder) / name;
    if (access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path)) return path;
  }
  return name;
}

/// A 64-bit ELF file. Reading past its end throws `std::out_of_range`.
class Executable {
 public:
  explicit Executable(std::string_view bytes) : bytes_(bytes), header_(read<Elf64_Ehdr>(0)) {}

  [[nodiscard]] bool is_static() const {
    for (int i = 0; i < header_.e_phnum; ++i) {
      if (read<Elf64_Phdr>(header_.e_phoff, i).p_type == PT_INTERP) return false;
    }
    return true;
  }

  [[nodiscard]] std::optional<std::string> own_gemm() const {
    for (int i = 0; i < header_.e_shnum; ++i) {
      const auto table = read<Elf64_Shdr>(header_.e_shoff, i);
      if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) continue;
      const std::string_view names = bytes_.substr(read<Elf64_Shdr>(header_.e_shoff, table.sh_link).sh_offset);
      for (std::size_t j = 0; j < table.sh_size / sizeof(Elf64_Sym); ++j) {
        const auto symbol = read<Elf64_Sym>(table.sh_offset, j);
        const std::string_view name = names.substr(symbol.st_name, names.find('\0', symbol.st_name) - symbol.st_name);
        if (symbol.st_shndx != SHN_UNDEF && is_gemm(name)) return std::string(name);
      }
    }
    return std::nullopt;
  }

 private:
  static bool is_gemm(std::string_view name) {
    if (name == "cublasDgemm_v2" || name == "cublasZgemm_v2") return true;
    consume(name, "cblas_");
    return name.find_first_of("sdcz") == 0 && (name.substr(1) == "gemm" || name.substr(1) == "gemm_");
  }

  template <class Record>
  [[nodiscard]] Record read(std::size_t table, std::size_t position = 0) const {
    Record record{};
    bytes_.copy(reinterpret_cast<char*>(&record), sizeof record, table + position * sizeof record);
    return record;
  }

  std::string_view bytes_;
  Elf64_Ehdr header_;
};

/// What in the file keeps the drop-ins out, if anything.
std::optional<std::string> obstacle_in(const fs::path& path) {
  struct stat status{};
  checked(stat(path.c_str(), &status));
  if ((status.st_mode & (S_ISUID | S_ISGID)) != 0) {
    return "is setuid or setgid, and the loader preloads nothing into a program that gains privileges";
  }
  const Mapping mapping = map_file(Descriptor(open(path.c_str(), O_RDONLY)), status.st_size, false);
  const std::string_view bytes(reinterpret_cast<const char*>(mapping.get()), status.st_size);
  if (!bytes.starts_with(ELFMAG)) return std::nullopt;
  if (bytes.at(EI_CLASS) != ELFCLASS64) return "is not a 64-bit program";
  const Executable executable(bytes);
  if (executable.is_static()) return "is statically linked, so nothing can be preloaded: link it with a shared BLAS";
  if (const std::optional<std::string> name = executable.own_gemm()) {
    return fmt::format("has its own {}, from a static BLAS that cannot be intercepted: link it with a shared one",
                       *name);
  }
  return std::nullopt;
}

std::optional<std::string> obstacle_of(const std::string& program) {
  try {
    return obstacle_in(find_program(program));
  } catch (const std::exception&) {
    return std::nullopt;  // A file that cannot be read tells nothing.
  }
}

}  // namespace

std::string why_no_calls(const std::string& program, int status, const std::set<std::string>& libraries) {
  if (const std::optional<std::string> obstacle = obstacle_of(program)) {
    return fmt::format("'{}' {}.", program, *obstacle);
  }
  if (WIFSIGNALED(status)) {
    return fmt::format("'{}' was killed by signal {} ({}), perhaps before its first product.", program,
                       WTERMSIG(status), strsignal(WTERMSIG(status)));
  }
  if (libraries.contains(dropin::kEngineLibrary)) {
    return "The program uses anygemm's own interface. Only calls to the BLAS and to cuBLAS are counted.";
  }
  if (libraries.empty()) {
    return "No process had a shared BLAS loaded at its exit. The program may multiply no matrices, have a static BLAS, "
           "have left by _exit before its first product, or work in processes that drop LD_PRELOAD or run on other "
           "nodes.";
  }
  const bool has_openblas =
      std::ranges::any_of(libraries, [](const std::string& name) { return name.contains("openblas"); });
  return fmt::format("The program loaded {}, but called no gemm, gemmt, syrk, herk or trsm by an exported name. {}",
                     fmt::join(libraries, ", "),
                     has_openblas
                         ? "OpenBLAS's own LAPACK routines, such as dgetrf and dpotrf, never call the exported "
                           "dgemm_; those of the reference LAPACK do."
                         : "A library's inner calls, and routines found by dlsym, cannot be intercepted.");
}

}  // namespace anygemm::cli
