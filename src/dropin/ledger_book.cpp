#include "dropin/ledger_book.hpp"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <new>
#include <string>

#include "dropin/ledger_account.hpp"
#include "dropin/ledger_file.hpp"

namespace anygemm::dropin {

constinit thread_local Page* this_threads_page = nullptr;

namespace {

/// Pages are never freed, so the report counts threads that have ended, and may read those that still run.
struct Holder {
  Page* page = nullptr;
  Holder* next = nullptr;
  std::atomic<bool> taken = true;
};

std::string variable(const char* name) {
  const char* value = secure_getenv(name);  // A setuid program must not write where its caller says.
  return value == nullptr ? "" : value;
}

std::string absolute(const std::string& path) {
  std::array<char, PATH_MAX> folder{};
  if (path.empty() || path[0] == '/' || getcwd(folder.data(), folder.size()) == nullptr) return path;
  return folder.data() + ('/' + path);
}

std::int64_t nanoseconds_of(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

/// On the clock that stamps files.
std::int64_t file_time_now() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME_COARSE, &time);
  return nanoseconds_of(time);
}

void release(void* holder) {
  this_threads_page = nullptr;
  static_cast<Holder*>(holder)->taken = false;
}

void start_afresh();

struct Book {
  Book() {
    if (!is_kept) return;
    rank = mpi_rank();
    is_kept = pthread_key_create(&releaser, release) == 0 && pthread_atfork(nullptr, nullptr, start_afresh) == 0;
  }

  std::string folder = variable(kFolderVariable);
  std::string report = absolute(variable(kReportVariable));
  bool is_kept = !folder.empty() || !report.empty();
  bool is_dry_run = variable(kDryRunVariable) == "1";
  bool is_forked = false;
  std::optional<int> rank;
  std::int64_t start = file_time_now();
  pthread_key_t releaser{};
  std::atomic<Holder*> holders = nullptr;
  Holder* inherited = nullptr;  ///< Where this process's holders end, and its parent's begin.
};

/// Never destroyed: threads may call while the process exits.
Book& book() {
  static Book& only = *new Book;
  return only;
}

/// In the child of a fork. The parent's pages may be shared mappings, and are left alone.
void start_afresh() {
  this_threads_page = nullptr;
  pthread_setspecific(book().releaser, nullptr);
  book().inherited = book().holders;
  book().is_forked = true;
  book().start = file_time_now();
}

void complain(const char* problem, const std::string& path, int error) {
  dprintf(STDERR_FILENO, "anygemm: %s '%s': %s\n", problem, path.c_str(), std::strerror(error));
}

/// The space is reserved at once: on a mapping, a full disk would be a SIGBUS.
void* map_in_folder(const std::string& folder) {
  std::string path = (folder + '/').append(kPagePrefix) + "XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  int error = file < 0 ? errno : within_file_limit(sizeof(Page)) ? posix_fallocate(file, 0, sizeof(Page)) : EFBIG;
  void* memory = error != 0 ? MAP_FAILED : mmap(nullptr, sizeof(Page), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED && error == 0) error = errno;
  if (file >= 0) close(file);
  if (file >= 0 && error != 0) unlink(path.c_str());
  // A process that has outlived `anygemm run` finds no folder.
  if (error != 0 && error != ENOENT) complain("the report will lack calls: cannot keep a file in", folder, error);
  return memory;
}

Holder* add_holder() {
  void* memory = book().folder.empty() ? MAP_FAILED : map_in_folder(book().folder);
  if (memory == MAP_FAILED) {
    memory = mmap(nullptr, sizeof(Page), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  Holder* holder = memory == MAP_FAILED ? nullptr : new (std::nothrow) Holder{static_cast<Page*>(memory)};
  if (holder == nullptr) return nullptr;
  holder->page->process = static_cast<std::uint64_t>(book().start) ^ (static_cast<std::uint64_t>(getpid()) << 40);
  holder->page->rank = book().rank.value_or(-1);
  holder->page->program.set(program_invocation_short_name);
  while (!book().holders.compare_exchange_weak(holder->next, holder)) {
  }
  return holder;
}

bool looks_like_blas(std::string_view name) {
  const auto has = [&](const char* part) { return name.contains(part); };
  if (has("anygemm")) return name == kEngineLibrary;
  return name.starts_with("lib") &&
         std::ranges::any_of(std::array{"blas", "lapack", "blis", "mkl", "armpl", "libsci_", "essl"}, has);
}

/// The file names of the loaded libraries that look like a BLAS, a LAPACK or anygemm itself, one a line.
std::string blas_libraries() {
  const auto visit = [](dl_phdr_info* object, std::size_t, void* names) {
    std::string_view name = object->dlpi_name;
    name.remove_prefix(name.rfind('/') + 1);
    if (name.starts_with(kEngineLibrary)) name = kEngineLibrary;  // Whatever its version.
    if (looks_like_blas(name)) static_cast<std::string*>(names)->append(name) += '\n';
    return 0;
  };
  std::string names;
  dl_iterate_phdr(visit, &names);
  return names;
}

/// Shells and tools inherit the variable too, and their empty reports must not hide the program's.
bool may_write_empty(const std::string& path) {
  if (book().is_forked) return false;
  struct stat old{};
  if (!is_stream(path) && (stat(path.c_str(), &old) != 0 || old.st_size == 0)) return true;
  return nanoseconds_of(old.st_mtim) < book().start && !blas_libraries().empty();
}

/// The report's path is fixed before the program can change its directory.
[[gnu::constructor]] void open_book() { book(); }

[[gnu::destructor]] void close_book() {
  write_report();
  if (book().folder.empty() || book().holders != book().inherited) return;
  if (const std::string names = blas_libraries(); !names.empty() && within_file_limit(sizeof(Page))) {
    append_to(book().folder + '/' + kIdleLibraries, names);
  }
}

}  // namespace

bool keeps_ledger() noexcept { return book().is_kept; }

bool is_dry_run() noexcept { return book().is_dry_run; }

Page* take_page() noexcept {
  if (!book().is_kept) return nullptr;
  const int callers_errno = errno;
  Holder* holder = book().holders;
  while (holder != book().inherited && holder->taken.exchange(true)) holder = holder->next;
  if (holder == book().inherited) holder = add_holder();
  if (holder != nullptr) {
    pthread_setspecific(book().releaser, holder);
    this_threads_page = holder->page;
  }
  errno = callers_errno;
  return this_threads_page;
}

void write_report() noexcept {
  if (book().report.empty()) return;
  try {
    Account account{.rank = book().rank, .dry_run = book().is_dry_run};
    for (const Holder* holder = book().holders; holder != book().inherited; holder = holder->next) {
      account.add(*holder->page);
    }
    const std::string path = labelled(labelled(book().report, "rank", book().rank), "pid",
                                      book().is_forked ? std::optional(getpid()) : std::nullopt);
    if (account.processes.empty() && !may_write_empty(path)) return;
    if (const int error = write_whole(path, to_json(account))) complain("cannot write the report", path, error);
  } catch (const std::bad_alloc&) {
    complain("cannot write the report", book().report, ENOMEM);
  }
}

}  // namespace anygemm::dropin
